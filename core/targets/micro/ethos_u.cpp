#include "core/targets/micro/ethos_u.h"

#include <set>

#include "core/model/declared_size.h"
#include "core/ops/declared_op.h"

namespace flatlens {
namespace {

/// After "COP1" comes a word whose low byte 1 announces the configuration: the product in its top 4 bits, and log2 of
/// the MACs per cycle in its low 4.
std::string acceleratorOf(const Bytes& stream) {
  constexpr std::array products{55, 65, 85};
  if (stream.size() < 12 || !stream.text().starts_with("COP1") || stream.data()[4] != 1) return {};
  const auto configuration = stream.load<uint32_t>(8);
  if (configuration >> 28 >= products.size()) return {};
  return fmt::format("ethos-u{}-{}", products[configuration >> 28], 1 << (configuration & 15));
}

}  // namespace

bool isEthosProgram(const Operator& op) { return op.code->custom == "ethos-u"; }

std::optional<EthosProgram> findEthosProgram(const Model& model) {
  EthosProgram program;
  std::set<BufferId> inFlash;
  for (const SubgraphId id : model.subgraphs.ids())
    for (const OperatorId opId : model.subgraphs[id].order) {
      const DeclaredOp op(model, {id, opId});
      if (!isEthosProgram(op.op)) continue;
      program.accelerator = acceleratorOf(model.storedData(op.input(0)));
      for (const int input : {0, 1})
        if (inFlash.insert(op.input(input).buffer).second)
          program.flashBytes += std::ssize(model.storedData(op.input(input)));
      program.arenaBytes = std::max(program.arenaBytes, declaredBytes(op.input(2)));
    }
  return inFlash.empty() ? std::nullopt : std::optional(program);
}

}  // namespace flatlens
