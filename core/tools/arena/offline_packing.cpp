#include "core/tools/arena/offline_packing.h"

#include <random>
#include <ranges>

#include "core/rewrite/graph_surgery.h"
#include "core/targets/micro/offline_plan.h"
#include "core/tools/arena/aliases.h"

namespace flatlens {
namespace {

class Packer {
 public:
  explicit Packer(std::vector<BlockGroup> groups) : groups_(std::move(groups)), neighbours_(groups_.size()) {
    for (size_t a = 0; a < groups_.size(); ++a)
      for (size_t b = 0; b < groups_.size(); ++b)
        if (a != b) findBars(a, b);
  }

  const std::vector<BlockGroup>& groups() const { return groups_; }

  /// Groups that end up on top move forward in the order for the next attempt.
  std::vector<int64_t> pack(int rounds, const Progress& progress) {
    const int64_t floor = mostAlive();
    std::vector<double> priorities(groups_.size());
    std::mt19937_64 random(19);
    std::vector<int64_t> best;
    int64_t least = INT64_MAX;
    for (int round = 0; round < rounds && least > floor; ++round) {
      progress.throwIfCancelled();
      if (round % 12 == 0)
        for (size_t i = 0; i < groups_.size(); ++i)
          priorities[i] = groups_[i].bytes * (round == 0 ? 1 : 0.3 + (random() >> 11) * 0x1p-53);
      std::vector<size_t> order(groups_.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return priorities[i]; });
      const std::vector<int64_t> offsets = place(order);
      int64_t top = 0;
      for (size_t i = 0; i < groups_.size(); ++i) top = std::max(top, offsets[i] + groups_[i].bytes);
      if (top < least) std::tie(least, best) = std::pair(top, offsets);
      for (size_t i = 0; i < groups_.size(); ++i)
        if (offsets[i] + groups_[i].bytes > (floor + top) / 2) priorities[i] = 1.5 * priorities[i] + 0.05 * top;
    }
    return best;
  }

 private:
  /// The group's offset minus the other's must not lie strictly between these.
  struct Bar {
    size_t other;
    int64_t low;
    int64_t high;
  };

  void findBars(size_t own, size_t other) {
    for (const ArenaBlock& a : groups_[own].blocks)
      for (const ArenaBlock& b : groups_[other].blocks)
        if (a.firstStep <= b.lastStep && b.firstStep <= a.lastStep)
          neighbours_[own].push_back({other, b.offset - a.offset - a.bytes, b.offset + b.bytes - a.offset});
  }

  std::vector<int64_t> place(const std::vector<size_t>& order) const {
    std::vector<int64_t> offsets(groups_.size(), -1);
    std::vector<std::pair<int64_t, int64_t>> barred;
    for (const size_t group : order) {
      barred.clear();
      for (const auto& [other, low, high] : neighbours_[group])
        if (offsets[other] >= 0) barred.emplace_back(offsets[other] + low, offsets[other] + high);
      std::ranges::sort(barred);
      int64_t offset = 0;
      for (const auto& [low, high] : barred)
        if (low < offset) offset = std::max(offset, high);
      offsets[group] = offset;
    }
    return offsets;
  }

  /// No packing is lower.
  int64_t mostAlive() const {
    std::map<int, int64_t> alive;
    for (const BlockGroup& group : groups_) {
      std::map<int, int64_t> largest;
      for (const ArenaBlock& block : group.blocks)
        for (int step = block.firstStep; step <= block.lastStep; ++step)
          largest[step] = std::max(largest[step], block.bytes);
      for (const auto& [step, bytes] : largest) alive[step] += bytes;
    }
    return alive.empty() ? 0 : std::ranges::max(alive | std::views::values);
  }

  std::vector<BlockGroup> groups_;
  std::vector<std::vector<Bar>> neighbours_;
};

}  // namespace

void addOfflinePlan(Model& model, const ArenaPlan& plan, int rounds, const Progress& progress) {
  Packer packer(groupSharedBlocks(model, plan));
  const std::vector<int64_t> starts = packer.pack(rounds, progress);
  // Scratch buffers only keep their room free, since the runtime places them itself.
  std::map<TensorRef, int32_t> offsets;
  for (size_t i = 0; i < starts.size(); ++i)
    for (const ArenaBlock& block : packer.groups()[i].blocks)
      if (!block.scratchOf) offsets[block.tensor] = toDimension(starts[i] + block.offset);
  model.metadata.push_back({std::string(offlinePlanName), addBuffer(model, offlinePlanContent(model, offsets))});
}

}  // namespace flatlens
