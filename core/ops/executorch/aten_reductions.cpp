// ATen's operators along axes.

#include <numeric>

#include "core/ops/cost.h"
#include "core/ops/executorch/entries.h"

namespace flatlens::et {
namespace {

/// No axes at all mean every one.
Term reducedBy(Composer& c, std::string_view native, Term x, bool keepsAxes) {
  Integers axes = c.integers("dim");
  if (c.rank(x) == 0) return x;
  for (int axis = 0, count = axes.empty() ? c.rank(x) : 0; axis < count; ++axis) axes.push_back(axis);
  return c.apply(native, {x, c.indices(axes)}, {{"keep_dims", keepsAxes}});
}

bool keepsAxes(const Composer& c) { return c.integer("keepdim", 0) != 0; }

Terms reduced(Composer& c) {
  return {reducedBy(c, c.op.spec().counterpart, c.operand("self", c.workingType()), keepsAxes(c))};
}

Terms anyTrue(Composer& c) { return {reducedBy(c, "REDUCE_ANY", c.operand("self", ElementType::Bool), keepsAxes(c))}; }

Term placeOfExtreme(Composer& c, std::string_view native) {
  const bool hasAxis = c.has("dim") && c.rank(c["self"]) > 0;
  const Term x = hasAxis ? c["self"] : c.reshaped(c["self"], {-1});
  const int axis = hasAxis ? c.axis("dim", x) : 0;
  const Tensor declared{.type = ElementType::Int64};
  const Term place =
      c.apply(native, {x, c.indices({axis})}, {{"output_type", static_cast<int>(declared.type)}}, &declared);
  Shape kept = hasAxis ? c.shape(x) : Shape(c.rank(c["self"]), 1);
  if (hasAxis) kept[axis] = 1;
  return keepsAxes(c) ? c.reshaped(place, kept) : place;
}

Terms extremePlace(Composer& c) { return {placeOfExtreme(c, c.op.spec().counterpart)}; }

Terms extremeWithPlace(Composer& c) {
  return {reduced(c)[0], placeOfExtreme(c, c.op.spec().counterpart == "REDUCE_MAX" ? "ARG_MAX" : "ARG_MIN")};
}

Terms variance(Composer& c) {
  const Term x = c["self"], mean = reducedBy(c, "MEAN", x, true), centred = c.apply("SUB", {x, mean});
  const double count = sizeOf(c.shape(x)) / sizeOf(c.shape(mean)) - (c.has("correction") ? c.real("correction") : 1);
  return {c.apply("DIV", {reducedBy(c, "SUM", c.apply("MUL", {centred, centred}), keepsAxes(c)),
                          c.number(std::max(count, 0.0), c.type(x))})};
}

Terms runningSum(Composer& c) {
  const Term x = c.operand("self", c.workingType());
  return {c.rank(x) == 0 ? x : c.apply("CUMSUM", {x, c.indices({c.axis("dim", x)}, Shape())})};
}

Terms softmaxAlong(Composer& c) {
  const Term x = c["self"];
  Integers swapped(c.rank(x));
  std::iota(swapped.begin(), swapped.end(), 0);
  std::swap(swapped[resolveAxis(c.integer("dim"), c.rank(x))], swapped.back());
  const Term rows = c.permuted(x, swapped);
  return {c.permuted(
      c.op.spec().counterpart == "SOFTMAX" ? c.apply("SOFTMAX", {rows}, {{"beta", 1}}) : c.apply("LOG_SOFTMAX", {rows}),
      swapped)};
}

void enterReductions(Catalog& ops) {
  using enum Category;
  enter(ops, "aten::sum.IntList_out", Reduce, "*self dim keepdim dtype", reduced).sameAs("SUM");
  enter(ops, "aten::mean.out", Reduce, "*self dim keepdim dtype", reduced).sameAs("MEAN");
  enter(ops, "aten::mean.dtype_out", Reduce, "*self dtype", reduced).sameAs("MEAN");
  enter(ops, "aten::prod.int_out", Reduce, "*self dim keepdim dtype", reduced).sameAs("REDUCE_PROD");
  enter(ops, "aten::amax.out", Reduce, "*self dim keepdim", reduced).sameAs("REDUCE_MAX");
  enter(ops, "aten::amin.out", Reduce, "*self dim keepdim", reduced).sameAs("REDUCE_MIN");
  enter(ops, "aten::max.unary_out", Reduce, "*self", reduced).sameAs("REDUCE_MAX");
  enter(ops, "aten::min.unary_out", Reduce, "*self", reduced).sameAs("REDUCE_MIN");
  enter(ops, "aten::max.dim_max", Reduce, "*self dim keepdim", extremeWithPlace).sameAs("REDUCE_MAX");
  enter(ops, "aten::min.dim_min", Reduce, "*self dim keepdim", extremeWithPlace).sameAs("REDUCE_MIN");
  enter(ops, "aten::argmax.out", Reduce, "*self dim keepdim", extremePlace).sameAs("ARG_MAX");
  enter(ops, "aten::argmin.out", Reduce, "*self dim keepdim", extremePlace).sameAs("ARG_MIN");
  enter(ops, "aten::any.out", Reduce, "*self dim keepdim", anyTrue).sameAs("REDUCE_ANY");
  enter(ops, "aten::any.all_out", Reduce, "*self", anyTrue).sameAs("REDUCE_ANY");
  enter(ops, "aten::var.correction_out", Reduce, "*self dim correction keepdim", variance);
  enter(ops, "aten::cumsum.out", Reduce, "*self dim dtype", runningSum).sameAs("CUMSUM");
  enter(ops, "aten::_softmax.out", Activation, "*self dim half_to_float", softmaxAlong).sameAs("SOFTMAX");
  enter(ops, "aten::_log_softmax.out", Activation, "*self dim half_to_float", softmaxAlong).sameAs("LOG_SOFTMAX");
}

const Family atenReductions(enterReductions, OpDialect::Foreign);

}  // namespace
}  // namespace flatlens::et
