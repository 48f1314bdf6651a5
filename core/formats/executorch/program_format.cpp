#include "core/formats/executorch/program_format.h"

#include "core/base/limits.h"
#include "core/formats/executorch/method_reader.h"
#include "core/model/declared_size.h"

namespace flatlens::et {
namespace {

/// The first method's memories, end to end. Its branches lie in them too.
StatedPlan planOf(const Model& model) {
  StatedPlan plan;
  std::vector<int64_t> starts;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    if (subgraph.rest && id != model.mainSubgraph()) break;
    for (const int64_t size : subgraph.rest.integers("memory_sizes")) {
      require(size >= 0 && size <= limits::plannedTensorBytes, "it plans a memory of {} bytes", size);
      starts.push_back(plan.bytes);
      plan.bytes += size;
    }
    for (const TensorId tensor : subgraph.tensors.ids())
      if (const Record& storage = subgraph.tensors[tensor].rest; storage.has("memory")) {
        const int64_t start = itemAt(starts, storage.integer("memory"), "memory"), offset = storage.integer("offset");
        const int64_t bytes = declaredBytes(subgraph.tensors[tensor]);
        require(offset >= 0 && bytes >= 0 && offset <= plan.bytes && bytes <= plan.bytes - start - offset,
                "a tensor lies outside the planned memory");
        plan.offsets.emplace_back(TensorRef{id, tensor}, start + offset);
      }
  }
  return plan;
}

constexpr Dialect programDialect{.canBeEdited = false,
                                 .hasTargets = false,
                                 .hasOwnRuntime = true,
                                 .hasChannelsFirst = true,
                                 .customOptionsTitle = "Arguments"};

constexpr DataFile programData{".ptd", "_default_external_constant.ptd", readProgram, dataKeyOf};

}  // namespace

Model readProgram(const Bytes& bytes, const Bytes& dataFile) {
  const ProgramFile file(bytes, dataFile);
  ProgramBuilder builder(file);
  builder.model = {.format = &execuTorchFormat, .unknownContent = file.unknownContent(), .patchedFile = bytes};
  for (const Record& method : file.root().tables("methods")) readMethod(builder, method);
  return std::move(builder.model);
}

std::string dataKeyOf(const Tensor& tensor) { return std::string(tensor.rest.text("key")); }

}  // namespace flatlens::et

const flatlens::Format flatlens::execuTorchFormat{
    .name = "executorch",
    .title = "ExecuTorch",
    .noun = "program of ExecuTorch",
    .extensions = {".pte"},
    .identifier = "ET12",
    .read = [](const Bytes& bytes) { return std::optional(et::readProgram(bytes, {})); },
    .dialect = et::programDialect,
    .patch = et::patchProgram,
    .dataFile = &et::programData,
    .statedPlan = et::planOf};
