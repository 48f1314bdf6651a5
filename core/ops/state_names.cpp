#include "core/ops/state_names.h"

namespace flatlens {

std::string stateName(const Operator& op) {
  const OpSpec& spec = opSpec(op);
  if (!spec.has(Trait::NamesState)) return {};
  const Record options = op.options.is(spec.options) ? op.options : Record();
  if (!spec.has(Trait::OnVariable)) return fmt::format("table {}", options.integer("table_id"));
  const std::string_view container = options.text("container");
  return fmt::format("variable '{}'{}{}", options.text("shared_name"), container.empty() ? "" : " in ", container);
}

std::string usedStateName(const Subgraph& subgraph, const Connections& connections, const Operator& op) {
  const OpSpec& spec = opSpec(op);
  if (op.inputs.empty() || !(spec.has(Trait::ReadsState) || spec.has(Trait::WritesState))) return {};
  const Operator* handle = subgraph.operators.find(connections.producer(op.inputs[0]));
  return handle ? stateName(*handle) : "";
}

void renumberState(Operator& op, int number) {
  const OpSpec& spec = opSpec(op);
  if (!op.options.is(spec.options)) op.options = Record(spec.options);
  if (spec.has(Trait::OnVariable))
    op.options.setText("shared_name", fmt::format("{}_{}", op.options.text("shared_name"), number));
  else
    op.options.setInteger("table_id", static_cast<int32_t>(op.options.integer("table_id") + number));
}

}  // namespace flatlens
