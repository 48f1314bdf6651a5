// Indices that metadata entries hold.

#include "core/base/text.h"
#include "core/formats/flatbuffer/records.h"
#include "core/targets/micro/compressed_tensors.h"
#include "core/tensor/type_set.h"
#include "core/tools/edit/model_info.h"
#include "core/tools/edit/settle.h"

namespace flatlens {
namespace {

constexpr int64_t gone = -1;

/// From an index in the file that `before` would give to the index in the edited model's file.
class Moves {
 public:
  Moves() = default;
  template <typename Entity>
  Moves(const std::vector<Id<Entity>>& former, const std::vector<Id<Entity>>& now) {
    std::unordered_map<int32_t, int64_t> positions;
    for (size_t i = 0; i < now.size(); ++i) positions[now[i].value] = static_cast<int64_t>(i);
    for (const Id<Entity> id : former) targets_.push_back(positions.contains(id.value) ? positions[id.value] : gone);
  }

  int64_t operator[](int64_t index) const {
    return static_cast<size_t>(index) < targets_.size() ? targets_[index] : gone;
  }

 private:
  std::vector<int64_t> targets_;
};

class VarintReader {
 public:
  explicit VarintReader(Bytes bytes) : bytes_(std::move(bytes)) {}

  uint32_t next() {
    uint32_t value = 0;
    for (int shift = 0;; shift += 7) {
      require(shift < 32, "a number is too long");
      const auto byte = bytes_.load<uint8_t>(offset_++);
      value |= static_cast<uint32_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
  }

 private:
  Bytes bytes_;
  size_t offset_ = 0;
};

void appendVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

class MetadataRemap {
 public:
  explicit MetadataRemap(Editing& editing) : editing_(editing), model_(editing.model), before_(editing.before) {}

  void run() {
    for (const Metadata& entry : std::vector(model_.metadata)) {
      const Buffer* buffer = model_.buffers.find(entry.buffer);
      // Content that this edit put there counts as the edited model does.
      if (!buffer || buffer != before_.buffers.find(entry.buffer) || isFreeOfIndices(entry.name)) continue;
      try {
        const Bytes content = buffer->data;
        const std::optional<Bytes> remapped = remap(entry.name, content);
        if (!remapped) {
          removeMetadata(model_, entry.name);
          model_.buffers.edit(entry.buffer).data = {};
        } else if (*remapped != content) {
          model_.buffers.edit(entry.buffer).data = *remapped;
        }
      } catch (const Error& error) {
        if (isRestructured())
          editing_.note({}, fmt::format("the metadata {} is left as it was: {}", printable(entry.name), error.what()));
      }
    }
  }

 private:
  static bool isFreeOfIndices(std::string_view name) {
    constexpr std::array<std::string_view, 11> names{
        "min_runtime_version",     "CONVERSION_METADATA", "reduced_precision_support",
        "keep_stablehlo_constant", "LiteRtStamp",         "vela_version",
        "buffer_location",         "debug_metadata",      "ONE_source_table",
        "NPU_BYTE_CODE",           modelInfoName};
    return std::ranges::count(names, name) > 0;
  }

  /// Nothing for an entry that has to go.
  std::optional<Bytes> remap(std::string_view name, const Bytes& content) {
    if (name == compressionMetadataName) return compression(content);
    if (name == "OfflineMemoryAllocation") return memoryPlan(content);
    if (!isRestructured()) return content;
    if (name == "model_control_dependencies") return controlDependencies(content);
    if (name == "ONE_op_table") return originTable(content);
    require(name == "ONE_execution_plan_table", "flatlens does not know it, and any indices in it may now be wrong");
    editing_.note({}, "the metadata ONE_execution_plan_table is dropped, since it fits only the former graph");
    return std::nullopt;
  }

  template <typename Test>
  bool anySubgraph(Test differs) const {
    const std::vector<SubgraphId> ids = model_.subgraphs.ids();
    return ids != before_.subgraphs.ids() || std::ranges::any_of(ids, [&](SubgraphId id) {
             return &model_.subgraphs[id] != &before_.subgraphs[id] &&
                    differs(model_.subgraphs[id], before_.subgraphs[id]);
           });
  }

  static bool isRewired(const Subgraph& now, const Subgraph& former) {
    return now.order != former.order || now.inputs != former.inputs || now.outputs != former.outputs ||
           std::ranges::any_of(now.order, [&](OperatorId id) {
             return now.operators[id].inputs != former.operators[id].inputs ||
                    now.operators[id].outputs != former.operators[id].outputs;
           });
  }

  bool isRestructured() const {
    return anySubgraph([](const Subgraph& now, const Subgraph& former) {
      return isRewired(now, former) || now.tensors.ids() != former.tensors.ids();
    });
  }

  Moves operatorMoves(SubgraphId id) const {
    const Subgraph* former = before_.subgraphs.find(id);
    return former ? Moves(former->order, model_.subgraphs[id].order) : Moves();
  }

  /// Three numbers, the last a count, then an arena offset for each tensor of each subgraph.
  Bytes memoryPlan(const Bytes& content) {
    const bool outdated = anySubgraph([&](const Subgraph& now, const Subgraph& former) {
      // Which tensors may share bytes also depends on what each operator does, and on the indices of slices.
      const auto isOther = [&](OperatorId id) {
        return now.operators[id].type() != former.operators[id].type() ||
               now.operators[id].options != former.operators[id].options;
      };
      return isRewired(now, former) || std::ranges::any_of(now.order, isOther) ||
             std::ranges::any_of(now.tensors.ids(), [&](TensorId id) {
               const Tensor* was = former.tensors.find(id);
               return was && (was->arrayType() != now.tensors[id].arrayType() ||
                              (indexTypes.contains(was->type) &&
                               before_.storedData(*was) != model_.storedData(now.tensors[id])) ||
                              before_.isConstant(*was) != model_.isConstant(now.tensors[id]) ||
                              was->isVariable != now.tensors[id].isVariable);
             });
    });
    if (!outdated && !isRestructured()) return content;
    constexpr size_t header = 3;
    constexpr int32_t plannedAtRunTime = -1;
    std::vector<int32_t> words = content.toVector<int32_t>();
    std::map<TensorRef, int32_t> offsets;
    for (const SubgraphId subgraph : before_.subgraphs.ids())
      for (const TensorId id : before_.subgraphs[subgraph].tensors.ids()) {
        require(header + offsets.size() < words.size(), "it lists too few tensors");
        offsets.emplace(TensorRef{subgraph, id}, words[header + offsets.size()]);
      }
    // An Ethos-U program has the offsets compiled in, so they must stay whatever the risk.
    const bool pinned =
        std::ranges::any_of(model_.operatorCodes, [](const auto& code) { return code->custom == "ethos-u"; });
    const bool hadPlan =
        std::ranges::any_of(offsets, [](const auto& entry) { return entry.second != plannedAtRunTime; });
    if (outdated && hadPlan)
      editing_.note({}, pinned ? "the offline memory plan is kept for the Ethos-U, but tensors in it may now overlap"
                               : "the offline memory plan is cleared, so TFLite Micro will plan at run time");
    words.resize(header);
    for (const SubgraphId subgraph : model_.subgraphs.ids())
      for (const TensorId id : model_.subgraphs[subgraph].tensors.ids()) {
        const auto offset = offsets.find({subgraph, id});
        words.push_back(offset != offsets.end() && (pinned || !outdated) ? offset->second : plannedAtRunTime);
      }
    words[header - 1] = static_cast<int32_t>(words.size() - header);
    return Bytes::copyOf(words);
  }

  /// A version and a subgraph count; then for each subgraph a count, and that many pairs of operators in zigzag form.
  Bytes controlDependencies(const Bytes& content) const {
    VarintReader reader(content);
    const std::vector<SubgraphId> former = before_.subgraphs.ids();
    require(reader.next() == 1 && reader.next() == former.size(), "it has another version or number of subgraphs");
    std::map<SubgraphId, std::vector<std::pair<int64_t, int64_t>>> edges;
    for (const SubgraphId id : former)
      for (uint32_t count = reader.next(); count > 0; --count) {
        const int64_t from = reader.next() / 2;
        edges[id].emplace_back(from, reader.next() / 2);
      }
    std::string out;
    appendVarint(out, 1);
    appendVarint(out, model_.subgraphs.size());
    for (const SubgraphId id : model_.subgraphs.ids()) {
      const Moves moves = operatorMoves(id);
      // What came before a removed operator still comes before whatever followed it.
      std::set<std::pair<int64_t, int64_t>> all(edges[id].begin(), edges[id].end());
      std::vector<std::pair<int64_t, int64_t>> kept;
      const std::multimap<int64_t, int64_t> followers(edges[id].begin(), edges[id].end());
      std::vector pending = edges[id];
      for (size_t i = 0; i < pending.size(); ++i) {
        const auto [from, to] = pending[i];
        if (moves[from] == gone) continue;
        if (moves[to] != gone) {
          kept.emplace_back(moves[from], moves[to]);
          continue;
        }
        for (auto [next, end] = followers.equal_range(to); next != end; ++next)
          if (all.emplace(from, next->second).second) pending.emplace_back(from, next->second);
      }
      appendVarint(out, kept.size());
      for (const auto& [from, to] : kept) {
        appendVarint(out, from * 2);
        appendVarint(out, to * 2);
      }
    }
    return Bytes::copyOf(out);
  }

  /// A count; then for each entry an operator of the main subgraph, a count, and that many source ids.
  Bytes originTable(const Bytes& content) const {
    const Moves moves = operatorMoves(model_.mainSubgraph());
    std::vector<uint32_t> words{0};
    size_t offset = sizeof(uint32_t);
    for (auto count = content.load<uint32_t>(0); count > 0; --count) {
      const int64_t op = moves[content.load<uint32_t>(offset)];
      const uint64_t size = (uint64_t{1} + content.load<uint32_t>(offset + sizeof(uint32_t))) * sizeof(uint32_t);
      const std::vector<uint32_t> sources = content.slice(offset + sizeof(uint32_t), size).toVector<uint32_t>();
      offset += sizeof(uint32_t) + size;
      if (op == gone) continue;
      ++words[0];
      words.push_back(static_cast<uint32_t>(op));
      words.insert(words.end(), sources.begin(), sources.end());
    }
    return Bytes::copyOf(words);
  }

  Bytes compression(const Bytes& content) const {
    Record root = parseFlatbuffer(content, tableType("compression.Metadata")).root;
    const std::vector<Record> listed = root.tables("subgraphs");
    const std::vector<SubgraphId> formerIds = before_.subgraphs.ids();
    const Moves buffers(before_.buffers.ids(), model_.buffers.ids());
    std::vector<Record> subgraphs;
    for (const SubgraphId id : model_.subgraphs.ids()) {
      const size_t was = std::ranges::find(formerIds, id) - formerIds.begin();
      if (was >= std::min(listed.size(), formerIds.size())) continue;
      const std::vector<TensorId> formerTensors = before_.subgraphs[id].tensors.ids();
      const Moves tensors(formerTensors, model_.subgraphs[id].tensors.ids());
      std::vector<Record> entries;
      for (Record entry : listed[was].tables("lut_tensors")) {
        const int64_t tensor = entry.integer("tensor");
        const int64_t table = entry.integer("value_buffer");
        if (tensors[tensor] == gone || buffers[table] == gone) continue;
        const TensorRef ref{id, formerTensors[tensor]};
        if (model_.storedData(model_[ref]) != before_.storedData(before_[ref])) continue;
        if (tensors[tensor] != tensor) entry.setInteger("tensor", tensors[tensor]);
        if (buffers[table] != table) entry.setInteger("value_buffer", buffers[table]);
        entries.push_back(std::move(entry));
      }
      subgraphs.push_back(listed[was]);
      if (entries != listed[was].tables("lut_tensors")) subgraphs.back().setTables("lut_tensors", std::move(entries));
    }
    return subgraphs == listed ? content : buildFlatbuffer(root.setTables("subgraphs", std::move(subgraphs)), nullptr);
  }

  Editing& editing_;
  Model& model_;
  const Model& before_;
};

}  // namespace

void remapMetadata(Editing& editing) { MetadataRemap(editing).run(); }

}  // namespace flatlens
