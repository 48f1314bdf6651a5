#include "core/targets/litert/versions.h"
#include "core/tools/edit/settle.h"

namespace flatlens {
namespace {

bool mayNeedAnotherVersion(const Subgraph& now, const Subgraph& former, OperatorId id) {
  const Operator& op = now.operators[id];
  const auto changed = [&](TensorId tensor) { return now.tensors.find(tensor) != former.tensors.find(tensor); };
  return &op != former.operators.find(id) || std::ranges::any_of(op.inputs, changed) ||
         std::ranges::any_of(op.outputs, changed);
}

}  // namespace

void raiseVersions(Editing& editing) {
  static const Subgraph none;
  Model& model = editing.model;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph* found = editing.before.subgraphs.find(id);
    if (found == &model.subgraphs[id]) continue;
    const Subgraph& former = found ? *found : none;
    Subgraph& now = model.subgraphs.edit(id);
    for (const OperatorId opId : now.order) {
      if (!mayNeedAnotherVersion(now, former, opId)) continue;
      const Operator& op = now.operators[opId];
      const int needed = neededVersion({model, now, op});
      if (needed <= op.code->version) continue;
      const Operator* was = former.operators.find(opId);
      const bool existed = was && was->type() == op.type();
      if (existed && needed <= neededVersion({editing.before, former, *was})) continue;
      OperatorCodePtr code = makeOperatorCode(op.type(), needed);
      now.operators.edit(opId).code = std::move(code);
      if (existed) editing.note(OperatorRef{id, opId}, fmt::format("its version is now {}", needed));
    }
  }
}

}  // namespace flatlens
