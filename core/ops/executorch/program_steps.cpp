// Arithmetic on sizes, calls and branches, and the kernels that flatlens knows only by their arguments' names.

#include "core/base/text.h"
#include "core/ops/executorch/entries.h"
#include "core/ops/not_run.h"

namespace flatlens::et {
namespace {

Terms sizeOfAxis(Composer& c) {
  const int64_t size = c.shape(c["self"])[resolveAxis(c.integer("dim"), c.rank(c["self"]))];
  return {c.literal(Array::of<int64_t>({}, {size}))};
}

Terms onlyElement(Composer& c) { return {c.reshaped(c["self"], {})}; }

Terms ofNumbers(Composer& c) {
  const ElementType type = c.isReal("a") || c.isReal("b") ? ElementType::Float32 : ElementType::Int64;
  return {c.apply(c.op.spec().counterpart, {c.operand("a", type), c.operand("b", type)})};
}

void enterSteps(Catalog& ops) {
  using enum Category;
  enter(ops, "aten::sym_size.int", Shape, "*self dim", sizeOfAxis).has(Trait::ReadsOnlyShape);
  enter(ops, "aten::_local_scalar_dense", Shape, "*self", onlyElement);
  for (const auto& [name, native] : std::initializer_list<std::pair<const char*, const char*>>{
           {"add", "ADD"}, {"sub", "SUB"}, {"mul", "MUL"}, {"floordiv", "FLOOR_DIV"}})
    enter(ops, fmt::format("executorch_prim::{}.Scalar", name), Math, "a b", ofNumbers).sameAs(native);

  ops.add("delegate::XnnpackBackend", Control, {many("input")}, "CallOptions", "Hands a part of the method to XNNPACK.")
      .outputs({many("output")})
      .calls(Call::Plain);
  ops.add(branchType, Control, {"condition", many("input")}, "IfOptions", "Runs one of two branches.")
      .outputs({many("output")})
      .calls(Call::Branch)
      .sameAs("IF");
  ops.add(jumpType, Control, {"condition"}, "", "Goes on at another instruction unless the condition holds.")
      .outputs({many("output")})
      .hasEffects()
      .form(NotRun{"it belongs to a loop, and flatlens runs only branches"});

  const auto named = [&](Category category, std::string_view parameters, std::string_view names) {
    for (const std::string_view name : split(names, ' '))
      enter(ops, fmt::format("aten::{}", name), category, parameters);
  };
  named(Math, "*self", "acos.out acosh.out asin.out asinh.out atanh.out cosh.out sinh.out nonzero.out");
  named(Math, "*self *other", "atan2.out bitwise_xor.Tensor_out fmod.Tensor_out logical_xor.out floor_divide.out");
  named(Reduce, "*self k dim largest sorted", "topk.values");
  named(Lookup, "*self dim *index *src", "scatter.src_out scatter_add.out");
  named(Lookup, "*self dim *index value", "scatter.value_out");
  named(Lookup, "*self *mask", "masked_select.out");
  named(Lookup, "*input *grid interpolation_mode padding_mode align_corners", "grid_sampler_2d.out");
  named(Shape, "*self *src dim index", "select_scatter.out");
  named(Shape, "*self size stride storage_offset", "as_strided_copy.out");
  named(Shape, "*self offset dim1 dim2", "diagonal_copy.out");
  named(Shape, "*self dimension size step", "unfold_copy.out");
  named(Shape, "*self padding",
        "reflection_pad1d.out reflection_pad2d.out replication_pad1d.out replication_pad2d.out");
  named(Normalization, "*input *weight *bias training momentum eps", "_native_batch_norm_legit.no_stats_out");
  named(Math, "*self dim normalization onesided", "_fft_r2c.out");
}

const Family programSteps(enterSteps, OpDialect::Foreign);

}  // namespace
}  // namespace flatlens::et
