// Computing an operator of many axes with fewer, between reshapes.

#include <numeric>

#include "core/analysis/propagation.h"
#include "core/model/declared_size.h"
#include "core/ops/declared_op.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/tools/adapt/rewrites.h"

namespace flatlens {
namespace {

constexpr size_t usualRank = 4;

/// Neighbouring axes that an operator treats alike, and that can therefore be one.
class AxisRuns {
 public:
  /// `joins(a, b)` is asked about axes that follow each other once those for which `vanishes` holds are gone.
  AxisRuns(size_t rank, const std::function<bool(size_t)>& vanishes, const std::function<bool(size_t, size_t)>& joins) {
    for (size_t axis = 0; axis < rank; ++axis) {
      if (vanishes(axis)) continue;
      if (runs.empty() || !joins(runs.back().back(), axis)) runs.emplace_back();
      runs.back().push_back(axis);
    }
    if (runs.empty()) runs.push_back({0});
  }

  Shape merged(const Shape& shape) const {
    Shape sizes;
    for (const std::vector<size_t>& run : runs)
      sizes.push_back(std::accumulate(run.begin(), run.end(), 1, [&](int32_t product, size_t axis) {
        return toDimension(int64_t{product} * shape[axis]);
      }));
    return sizes;
  }

  std::vector<std::vector<size_t>> runs;
};

class AxisMerger {
 public:
  AxisMerger(GraphWriter& writer, const Operator& op)
      : writer_(writer),
        op_(op),
        declared_(writer.model, writer.graph, op),
        shape_(declared_.input(0).shape),
        result_(declared_.output().shape) {}

  bool write() {
    const OpSpec& spec = opSpec(op_);
    if (std::max(shape_.size(), result_.size()) <= usualRank) return false;
    if (const auto* form = spec.formAs<ElementwiseForm>()) return !form->alignsFirstAxes && broadcasting(0);
    if (const auto* form = spec.formAs<LayerForm>()) return form->product && !form->activates && broadcasting(2);
    if (spec.has(Trait::Transposes)) return transposing();
    if (spec.has(Trait::Joins)) return joining();
    if (spec.has(Trait::Pads)) return padding();
    if (op_.options.is("ReducerOptions")) return reducing();
    if (op_.type() == "SLICE") return slicing();
    const bool isByRows = op_.type() == "SOFTMAX" || op_.type() == "LOG_SOFTMAX" || op_.type() == "L2_NORMALIZATION";
    const Shape rows{toDimension(elementCount(shape_) / shape_.back()), shape_.back()};
    return isByRows && finish(op_, {rows}, rows);
  }

 private:
  /// The first inputs get those shapes.
  bool finish(Operator op, const std::vector<Shape>& inputs, const Shape& output) {
    if (std::max(inputs[0].size(), output.size()) >= std::max(shape_.size(), result_.size())) return false;
    for (size_t i = 0; i < inputs.size(); ++i) op.inputs[i] = writer_.reshaped(op.inputs[i], inputs[i]);
    const TensorId merged = op.outputs[0] = writer_.like(op_.outputs[0], "merged");
    declareShape(writer_.graph.tensors.edit(merged), output);
    op.code = makeOperatorCode(op.type());
    writer_.append(std::move(op));
    return static_cast<bool>(writer_.reshaped(merged, result_, op_.outputs[0]));
  }

  /// The last `kept` axes stay.
  bool broadcasting(size_t kept) {
    std::vector<Shape> shapes;
    for (const TensorId input : op_.inputs) {
      Shape& shape = shapes.emplace_back(writer_[input].shape);
      shape.insert(shape.begin(), result_.size() - shape.size(), 1);
    }
    const auto isFree = [&](size_t axis) { return axis + kept < result_.size(); };
    const AxisRuns runs(
        result_.size(), [&](size_t axis) { return isFree(axis) && result_[axis] == 1; },
        [&](size_t a, size_t b) {
          return isFree(b) &&
                 std::ranges::all_of(shapes, [&](const Shape& shape) { return (shape[a] == 1) == (shape[b] == 1); });
        });
    for (Shape& shape : shapes) shape = runs.merged(shape);
    return finish(op_, shapes, runs.merged(result_));
  }

  /// Brings one run of axes after the other into its place, each time with at most four.
  bool transposing() {
    std::vector<int32_t> wanted = declared_.numbers(1), order(shape_.size());
    if (wanted.empty()) return false;
    for (int32_t& axis : wanted) axis += axis < 0 ? static_cast<int32_t>(shape_.size()) : 0;
    std::iota(order.begin(), order.end(), 0);
    for (std::vector<int32_t>* axes : {&wanted, &order})
      std::erase_if(*axes, [&](int32_t axis) { return shape_[axis] == 1; });
    const auto sizeOf = [&](auto first, auto last) {
      return std::accumulate(first, last, 1, [&](int32_t size, int32_t axis) { return size * shape_[axis]; });
    };
    TensorId moved = op_.inputs[0];
    while (order != wanted) {
      const auto [place, next] = std::ranges::mismatch(order, wanted);
      const auto first = std::ranges::find(order, *next),
                 last = std::mismatch(first, order.end(), next, wanted.end()).first;
      const Shape four{sizeOf(order.begin(), place), sizeOf(place, first), sizeOf(first, last),
                       sizeOf(last, order.end())};
      moved = writer_.add("TRANSPOSE", {writer_.reshaped(moved, four), writer_.integers({0, 2, 1, 3})});
      std::rotate(place, first, last);
    }
    return static_cast<bool>(writer_.reshaped(moved, result_, op_.outputs[0]));
  }

  bool joining() {
    const size_t axis = (op_.options.integer("axis") + result_.size()) % result_.size();
    const int32_t rows = toDimension(elementCount(std::span(result_).first(axis)));
    const auto flat = [&](TensorId tensor) {
      return Shape{rows, toDimension(declaredElements(writer_[tensor]) / rows)};
    };
    std::vector<Shape> shapes;
    std::ranges::transform(op_.inputs, std::back_inserter(shapes), flat);
    Operator op = op_;
    op.options.setInteger("axis", 1);
    return finish(op, shapes, flat(op_.outputs[0]));
  }

  /// An axis that stays whole is merged into the one before, which then counts in its elements.
  AxisRuns wholeAxes() const {
    return {shape_.size(), [&](size_t axis) { return shape_[axis] == 1 && result_[axis] == 1; },
            [&](size_t, size_t axis) { return shape_[axis] == result_[axis]; }};
  }

  bool padding() {
    const std::vector<int32_t> amounts = declared_.numbers(1);
    if (amounts.empty()) return false;
    const AxisRuns runs = wholeAxes();
    const Shape sizes = runs.merged(shape_);
    std::vector<int32_t> merged;
    for (size_t i = 0; i < sizes.size(); ++i)
      for (const size_t side : {0, 1})
        merged.push_back(amounts[2 * runs.runs[i][0] + side] * (sizes[i] / shape_[runs.runs[i][0]]));
    Operator op = op_;
    op.inputs[1] = writer_.integers(merged, Shape{toDimension(std::ssize(sizes)), 2});
    return finish(op, {sizes}, runs.merged(result_));
  }

  bool slicing() {
    const std::vector<int32_t> begins = declared_.numbers(1);
    if (begins.empty()) return false;
    const AxisRuns runs = wholeAxes();
    const Shape sizes = runs.merged(shape_);
    std::vector<int32_t> merged;
    for (size_t i = 0; i < sizes.size(); ++i)
      merged.push_back(begins[runs.runs[i][0]] * (sizes[i] / shape_[runs.runs[i][0]]));
    Operator op = op_;
    op.inputs = {op_.inputs[0], writer_.integers(merged), writer_.integers(runs.merged(result_))};
    return finish(op, {sizes}, runs.merged(result_));
  }

  bool reducing() {
    std::vector<bool> isReduced(shape_.size());
    for (const int32_t axis : declared_.numbers(1)) isReduced.at((axis + shape_.size()) % shape_.size()) = true;
    const AxisRuns runs(
        shape_.size(), [](size_t) { return false; }, [&](size_t a, size_t b) { return isReduced[a] == isReduced[b]; });
    Shape kept = runs.merged(shape_), axes;
    for (int32_t i = 0; i < std::ssize(kept); ++i)
      if (isReduced[runs.runs[i][0]]) kept[axes.emplace_back(i)] = 1;
    if (axes.empty()) return false;
    Operator op = op_;
    op.inputs[1] = writer_.integers(axes);
    op.options.setInteger("keep_dims", 1);
    return finish(op, {runs.merged(shape_)}, kept);
  }

  GraphWriter& writer_;
  const Operator& op_;
  DeclaredOp declared_;
  Shape shape_, result_;
};

}  // namespace

bool mergeAxes(GraphWriter& writer, OperatorId id, const Operator& op) {
  return op.outputs.size() == 1 && hasSettledShapes(writer, id) && AxisMerger(writer, op).write();
}

}  // namespace flatlens
