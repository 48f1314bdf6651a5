// The StableHLO operators that LiteRT has no kernel for. They are shown and edited only.

#include "core/ops/catalog.h"

namespace flatlens {
namespace {

const Family describedStablehlo([](Catalog& ops) {
  ops.add("STABLEHLO_ABS", Category::Math, {"input"}, "", "The magnitude of each element.");
  ops.add("STABLEHLO_CBRT", Category::Math, {"input"}, "", "The cube root of each element.").versions({"2.17"});
  ops.add("STABLEHLO_COSINE", Category::Math, {"input"}, "", "The cosine of each element.");
  ops.add("STABLEHLO_EXPONENTIAL", Category::Math, {"input"}, "", "e to the power of each element.");
  ops.add("STABLEHLO_FLOOR", Category::Math, {"input"}, "", "Rounds each element down.");
  ops.add("STABLEHLO_LOG", Category::Math, {"input"}, "", "The natural logarithm of each element.");
  ops.add("STABLEHLO_NEGATE", Category::Math, {"input"}, "", "Flips the sign of each element.");
  ops.add("STABLEHLO_RSQRT", Category::Math, {"input"}, "", "One over the square root of each element.");
  ops.add("STABLEHLO_CONVERT", Category::Math, {"input"}, "", "Converts each element to the output's type.");
  ops.add("STABLEHLO_LOGISTIC", Category::Activation, {"input"}, "", "1 / (1 + exp(-x)) of each element.");
  ops.add("STABLEHLO_TANH", Category::Activation, {"input"}, "", "The hyperbolic tangent of each element.");
  ops.add("STABLEHLO_SUBTRACT", Category::Math, {"a", "b"}, "", "Subtracts tensors of one shape.");
  ops.add("STABLEHLO_DIVIDE", Category::Math, {"a", "b"}, "", "Divides tensors of one shape.");
  ops.add("STABLEHLO_REMAINDER", Category::Math, {"a", "b"}, "",
          "What division leaves, with the sign of the dividend.");
  ops.add("STABLEHLO_POWER", Category::Math, {"base", "exponent"}, "", "Raises each element to a power.");
  ops.add("STABLEHLO_OR", Category::Math, {"a", "b"}, "", "The bits that are set in either element.");
  ops.add("STABLEHLO_COMPARE", Category::Math, {"a", "b"}, "StablehloCompareOptions",
          "Compares each pair of elements.");
  ops.add("STABLEHLO_CLAMP", Category::Math, {"min", "input", "max"}, "", "Limits each element to a range.");
  ops.add("STABLEHLO_SELECT", Category::Math, {"condition", "on_true", "on_false"}, "",
          "Takes each element from one of two tensors.");
  ops.add("STABLEHLO_RESHAPE", Category::Shape, {"input"}, "", "Gives the same elements the output's shape.");
  ops.add("STABLEHLO_TRANSPOSE", Category::Shape, {"input"}, "StablehloTransposeOptions", "Reorders the axes.");
  ops.add("STABLEHLO_CONCATENATE", Category::Shape, {many("values")}, "StablehloConcatenateOptions",
          "Joins tensors along an axis.");
  ops.add("STABLEHLO_BROADCAST_IN_DIM", Category::Shape, {"input"}, "StablehloBroadcastInDimOptions",
          "Maps the input's axes to the output's, and repeats it along the others.");
  ops.add("STABLEHLO_SLICE", Category::Shape, {"input"}, "StablehloSliceOptions", "Cuts out a block, with strides.");
  ops.add("STABLEHLO_DYNAMIC_SLICE", Category::Shape, {"input", many("start")}, "StablehloDynamicSliceOptions",
          "Cuts out a block whose start is computed.");
  ops.add("STABLEHLO_DYNAMIC_UPDATE_SLICE", Category::Shape, {"input", "update", many("start")}, "",
          "Overwrites a block whose start is computed.");
  ops.add("STABLEHLO_IOTA", Category::Shape, {}, "StablehloIotaOptions", "Counts from zero along one axis.");
  ops.add("STABLEHLO_CONVOLUTION", Category::Layer, {"input", "filter"}, "StablehloConvolutionOptions",
          "A convolution of any rank and order of axes.");
  ops.add("STABLEHLO_DOT_GENERAL", Category::Layer, {"a", "b"}, "StablehloDotGeneralOptions",
          "Sums products over the contracting axes, for each index of the batching axes.");
  ops.add("STABLEHLO_REDUCE", Category::Reduce, {many("input")}, "StablehloReduceOptions",
          "Folds axes away with a subgraph; the inputs are followed by their initial values.")
      .outputs({many("output")});
  ops.add("STABLEHLO_SORT", Category::Lookup, {many("input")}, "StablehloSortOptions",
          "Sorts tensors together along an axis, in the order that a subgraph defines.")
      .outputs({many("output")});
  ops.add("STABLEHLO_CUSTOM_CALL", Category::Custom, {many("input")}, "StablehloCustomCallOptions",
          "Calls code that is not in the model, by name.")
      .outputs({many("output")})
      .hasEffects();
});

}  // namespace

}  // namespace flatlens
