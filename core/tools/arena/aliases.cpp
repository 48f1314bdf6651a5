#include "core/tools/arena/aliases.h"

#include "core/model/connections.h"
#include "core/model/declared_size.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/rewrite/graph_surgery.h"

namespace flatlens {
namespace {

/// Vector kernels count on it.
constexpr int64_t blockAlignment = 16;

class AliasFinder {
 public:
  AliasFinder(const Model& model, const ArenaPlan& plan) : model_(model) {
    for (ArenaBlock block : plan.blocks) {
      block.offset = 0;
      if (!block.scratchOf) groupOf_[block.tensor] = groups_.size();
      groups_.push_back({{block}, block.bytes});
    }
    // A called subgraph has its steps inside its caller's, and may run many times.
    for (int step = 0; step < std::ssize(plan.steps); ++step)
      if (const ArenaStep& at = plan.steps[step]; at.op && at.subgraph == model.mainSubgraph())
        visit({model, {at.subgraph, at.op}}, step);
  }

  std::vector<BlockGroup> groups() && {
    std::erase_if(groups_, [](const BlockGroup& group) { return group.blocks.empty(); });
    return std::move(groups_);
  }

 private:
  void visit(const DeclaredOp& op, int step) {
    if (op.op.outputs.size() != 1) return;
    const TensorId output = op.op.outputs[0];
    if (const std::optional<int64_t> offset = offsetOfView(op)) {
      // A slice that is joined to others is better copied to its place there.
      if (!isJoined(op.subgraph, output))
        attach(op.op.inputs[0], output, *offset, [](const ArenaBlock&, const ArenaBlock&) { return true; });
    } else if (opSpec(op.op).has(Trait::Joins)) {
      placeParts(op);
    } else {
      for (size_t i = 0; i < op.op.inputs.size(); ++i)
        if (worksInPlace(op, i) &&
            attach(op.op.inputs[i], output, 0, [&](const ArenaBlock& old, const ArenaBlock& made) {
              const bool isRead = contains(op.op.inputs, old.tensor.id);
              return old.lastStep == step && !contains(op.subgraph.outputs, old.tensor.id) &&
                     (!isRead ||
                      (old.offset == made.offset && declaredBytes(model_[old.tensor]) == declaredBytes(op.output())));
            }))
          return;
    }
  }

  bool isJoined(const Subgraph& subgraph, TensorId tensor) {
    if (!connections_) connections_.emplace(subgraph);
    const std::span<const OperatorId> readers = connections_->consumers(tensor);
    return readers.size() == 1 && opSpec(subgraph.operators[readers[0]]).has(Trait::Joins);
  }

  void placeParts(const DeclaredOp& op) {
    const Shape& shape = op.output().shape;
    if (shape.empty() || elementCount(std::span(shape).first((op.option("axis") + shape.size()) % shape.size())) != 1)
      return;
    int64_t offset = 0;
    for (size_t i = 0; i < op.op.inputs.size(); offset += declaredBytes(op.input(i++)))
      if (op.input(i).quantization.scales == op.output().quantization.scales &&
          op.input(i).quantization.zeroPoints == op.output().quantization.zeroPoints &&
          (declaredBytes(op.input(i)) % blockAlignment == 0 || i + 1 == op.op.inputs.size()))
        attach(op.op.outputs[0], op.op.inputs[i], offset, [&](const ArenaBlock& a, const ArenaBlock& b) {
          return a.tensor.id == op.op.outputs[0] && b.tensor.id == op.op.inputs[i];
        });
  }

  /// Puts `guest` at that offset from `host`, with all of its group, unless two blocks would then share bytes at one
  /// time that `mayShare` does not allow to.
  bool attach(TensorId host, TensorId guest, int64_t offset,
              const std::function<bool(const ArenaBlock& ofHost, const ArenaBlock& ofGuest)>& mayShare) {
    const auto into = groupOf_.find({model_.mainSubgraph(), host}),
               from = groupOf_.find({model_.mainSubgraph(), guest});
    if (into == groupOf_.end() || from == groupOf_.end() || into->second == from->second ||
        offset % blockAlignment != 0)
      return false;
    BlockGroup &target = groups_[into->second], &source = groups_[from->second];
    const auto offsetIn = [](const BlockGroup& group, TensorRef tensor) {
      return std::ranges::find(group.blocks, tensor, &ArenaBlock::tensor)->offset;
    };
    std::vector<ArenaBlock> moved = source.blocks;
    for (ArenaBlock& block : moved) {
      block.offset += offsetIn(target, into->first) + offset - offsetIn(source, from->first);
      if (block.offset < 0) return false;
      for (const ArenaBlock& other : target.blocks)
        if (other.firstStep <= block.lastStep && block.firstStep <= other.lastStep &&
            other.offset < block.offset + block.bytes && block.offset < other.offset + other.bytes &&
            !mayShare(other, block))
          return false;
    }
    source.blocks.clear();
    for (const ArenaBlock& block : moved) {
      groupOf_[block.tensor] = into->second;
      target.blocks.push_back(block);
      target.bytes = std::max(target.bytes, block.offset + block.bytes);
    }
    return true;
  }

  const Model& model_;
  std::vector<BlockGroup> groups_;
  std::map<TensorRef, size_t> groupOf_;
  std::optional<Connections> connections_;
};

}  // namespace

bool worksInPlace(const DeclaredOp& op, size_t input) {
  return opSpec(op.op).formAs<ElementwiseForm>() && op.input(input).shape == op.output().shape &&
         elementSize(op.input(input).type) == elementSize(op.output().type);
}

std::optional<int64_t> offsetOfView(const DeclaredOp& op) {
  if (opSpec(op.op).has(Trait::Reshapes))
    return declaredBytes(op.input(0)) == declaredBytes(op.output()) ? std::optional(0) : std::nullopt;
  const std::vector<int32_t> begin = op.numbers(1);
  const Shape &whole = op.input(0).shape, &part = op.output().shape;
  if (&opSpec(op.op) != &knownOpSpec("SLICE") || !op.isConstant(2) || begin.size() != whole.size() ||
      part.size() != whole.size())
    return std::nullopt;
  int64_t offset = 0, outer = 1;
  for (size_t axis = 0; axis < whole.size(); outer *= part[axis++]) {
    if (outer > 1 && part[axis] != whole[axis]) return std::nullopt;
    offset = offset * whole[axis] + begin[axis];
  }
  return offset * static_cast<int64_t>(elementSize(op.input(0).type));
}

std::vector<BlockGroup> groupSharedBlocks(const Model& model, const ArenaPlan& plan) {
  return AliasFinder(model, plan).groups();
}

}  // namespace flatlens
