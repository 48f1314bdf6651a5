// The StableHLO operators that call no subgraph through the machine. Those that LiteRT runs have a rule.

#include "core/ops/expectations.h"
#include "core/ops/families.h"
#include "core/ops/indexed_windows.h"
#include "core/ops/selections.h"

namespace flatlens {
namespace {

OutputTypes likeOperandsRule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  expectShape(c, 1, c.shape(0));
  return {c.arrayType(0)};
}

OutputTypes padOrCropRule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  expectOneElement(c, 1);
  return {{c.type(0), paddedShape(c.shape(0), stablehloPaddings(c))}};
}

OutputTypes paddedWindowRule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  expectOneElement(c, 1);
  return {{c.type(0), stablehloWindow(c).window.starts.shape}};
}

OutputTypes gatherWindowsRule(const OpContext& c) { return {{c.type(0), gatherWindows(c).shape}}; }

OutputTypes scatterWindowsRule(const OpContext& c) {
  expectTypeOf(c, 2, 0);
  scatterWindows(c);
  return {c.arrayType(0)};
}

std::vector<OpSpec> stablehloOpsWithRules() {
  constexpr Category math = Category::Math;
  return {
      {"STABLEHLO_ADD", math, "a b", "output", "", likeOperandsRule, "Adds tensors of one shape."},
      {"STABLEHLO_MULTIPLY", math, "a b", "output", "", likeOperandsRule, "Multiplies tensors of one shape."},
      {"STABLEHLO_MAXIMUM", math, "a b", "output", "", likeOperandsRule, "The greater of each pair of elements."},
      {"STABLEHLO_MINIMUM", math, "a b", "output", "", likeOperandsRule, "The lesser of each pair of elements."},
      {"STABLEHLO_AND", math, "a b", "output", "", likeOperandsRule, "The bits that are set in both elements."},
      {"STABLEHLO_SHIFT_LEFT", math, "input shift", "output", "StablehloShiftLeftOptions", likeOperandsRule,
       "Moves each element's bits toward the high end."},
      {"STABLEHLO_PAD", Category::Shape, "input value", "output", "StablehloPadOptions", padOrCropRule,
       "Puts a value around and between the elements; negative edges crop."},
      {"STABLEHLO_REDUCE_WINDOW", Category::Pool, "input initial", "output", "StablehloReduceWindowOptions",
       paddedWindowRule, "Combines the elements under each position of a window over the dilated and padded input."},
      {"STABLEHLO_GATHER", Category::Lookup, "operand indices", "output", "StablehloGatherOptions", gatherWindowsRule,
       "Picks a slice at each index vector, moving its start if need be so that it fits."},
      {"STABLEHLO_SCATTER", Category::Lookup, "operand indices updates", "output", "StablehloScatterOptions",
       scatterWindowsRule,
       "Combines a slice of updates into the operand at each index vector, as far as it is inside."},
  };
}

OpSpec describedOnly(std::string_view type, Category category, std::string_view inputs, std::string_view options,
                     std::string_view help) {
  return {type, category, inputs, "output", options, nullptr, help};
}

std::vector<OpSpec> describedStablehloOps() {
  using enum Category;
  return {
      describedOnly("STABLEHLO_ABS", Math, "input", "", "The magnitude of each element."),
      describedOnly("STABLEHLO_CBRT", Math, "input", "", "The cube root of each element."),
      describedOnly("STABLEHLO_COSINE", Math, "input", "", "The cosine of each element."),
      describedOnly("STABLEHLO_EXPONENTIAL", Math, "input", "", "e to the power of each element."),
      describedOnly("STABLEHLO_FLOOR", Math, "input", "", "Rounds each element down."),
      describedOnly("STABLEHLO_LOG", Math, "input", "", "The natural logarithm of each element."),
      describedOnly("STABLEHLO_NEGATE", Math, "input", "", "Flips the sign of each element."),
      describedOnly("STABLEHLO_RSQRT", Math, "input", "", "One over the square root of each element."),
      describedOnly("STABLEHLO_CONVERT", Math, "input", "", "Converts each element to the output's type."),
      describedOnly("STABLEHLO_LOGISTIC", Activation, "input", "", "1 / (1 + exp(-x)) of each element."),
      describedOnly("STABLEHLO_TANH", Activation, "input", "", "The hyperbolic tangent of each element."),
      describedOnly("STABLEHLO_SUBTRACT", Math, "a b", "", "Subtracts tensors of one shape."),
      describedOnly("STABLEHLO_DIVIDE", Math, "a b", "", "Divides tensors of one shape."),
      describedOnly("STABLEHLO_REMAINDER", Math, "a b", "", "What division leaves, with the sign of the dividend."),
      describedOnly("STABLEHLO_POWER", Math, "base exponent", "", "Raises each element to a power."),
      describedOnly("STABLEHLO_OR", Math, "a b", "", "The bits that are set in either element."),
      describedOnly("STABLEHLO_COMPARE", Math, "a b", "StablehloCompareOptions", "Compares each pair of elements."),
      describedOnly("STABLEHLO_CLAMP", Math, "min input max", "", "Limits each element to a range."),
      describedOnly("STABLEHLO_SELECT", Math, "condition on_true on_false", "",
                    "Takes each element from one of two tensors."),
      describedOnly("STABLEHLO_RESHAPE", Shape, "input", "", "Gives the same elements the output's shape."),
      describedOnly("STABLEHLO_TRANSPOSE", Shape, "input", "StablehloTransposeOptions", "Reorders the axes."),
      describedOnly("STABLEHLO_CONCATENATE", Shape, "values*", "StablehloConcatenateOptions",
                    "Joins tensors along an axis."),
      describedOnly("STABLEHLO_BROADCAST_IN_DIM", Shape, "input", "StablehloBroadcastInDimOptions",
                    "Maps the input's axes to the output's, and repeats it along the others."),
      describedOnly("STABLEHLO_SLICE", Shape, "input", "StablehloSliceOptions", "Cuts out a block, with strides."),
      describedOnly("STABLEHLO_DYNAMIC_SLICE", Shape, "input start*", "StablehloDynamicSliceOptions",
                    "Cuts out a block whose start is computed."),
      describedOnly("STABLEHLO_DYNAMIC_UPDATE_SLICE", Shape, "input update start*", "",
                    "Overwrites a block whose start is computed."),
      describedOnly("STABLEHLO_IOTA", Shape, "", "StablehloIotaOptions", "Counts from zero along one axis."),
      describedOnly("STABLEHLO_CONVOLUTION", Layer, "input filter", "StablehloConvolutionOptions",
                    "A convolution of any rank and order of axes."),
      describedOnly("STABLEHLO_DOT_GENERAL", Layer, "a b", "StablehloDotGeneralOptions",
                    "Sums products over the contracting axes, for each index of the batching axes."),
      {"STABLEHLO_REDUCE", Reduce, "input*", "output*", "StablehloReduceOptions", nullptr,
       "Folds axes away with a subgraph; the inputs are followed by their initial values."},
      {"STABLEHLO_SORT", Lookup, "input*", "output*", "StablehloSortOptions", nullptr,
       "Sorts tensors together along an axis, in the order that a subgraph defines."},
      {"STABLEHLO_CUSTOM_CALL", Custom, "input*", "output*", "StablehloCustomCallOptions", nullptr,
       "Calls code that is not in the model, by name.", true},
  };
}

}  // namespace

std::vector<OpSpec> stablehloOps() {
  std::vector<OpSpec> specs = stablehloOpsWithRules();
  std::ranges::copy(describedStablehloOps(), std::back_inserter(specs));
  return specs;
}

}  // namespace flatlens
