#include "core/targets/micro/offline_plan.h"

#include <algorithm>

namespace flatlens {

std::optional<std::vector<int32_t>> offlineOffsets(const Model& model) {
  constexpr int64_t header = 3;
  const std::optional<Bytes> content = model.findMetadata(offlinePlanName);
  if (!content) return std::vector<int32_t>();
  int64_t tensors = 0;
  for (const SubgraphId id : model.subgraphs.ids()) tensors += std::ssize(model.subgraphs[id].tensors);
  const std::vector<int32_t> words = content->toVector<int32_t>();
  if (std::ssize(words) < header + tensors || words[header - 1] != tensors) return std::nullopt;
  std::vector<int32_t> offsets(words.begin() + header, words.begin() + header + tensors);
  if (std::ranges::any_of(offsets, [](int32_t offset) { return offset < offsetPlannedAtRunTime; })) return std::nullopt;
  return offsets;
}

Bytes offlinePlanContent(const Model& model, const std::map<TensorRef, int32_t>& offsets) {
  std::vector<int32_t> words{1, 0, 0};
  for (const SubgraphId id : model.subgraphs.ids())
    for (const TensorId tensor : model.subgraphs[id].tensors.ids()) {
      const auto found = offsets.find({id, tensor});
      words.push_back(found == offsets.end() ? offsetPlannedAtRunTime : found->second);
      ++words[2];
    }
  return Bytes::copyOf(words);
}

}  // namespace flatlens
