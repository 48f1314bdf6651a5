#include <bit>

#include "core/kernels/combiner.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

OutputTypes likeOperandsRule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  expectShape(c, 1, c.shape(0));
  return {c.arrayType(0)};
}

template <Combination combination>
void combineOperands(KernelCall& call) {
  call.setOutput(0, combinedArrays(call.value(0), call.value(1), combination));
}

void andOperands(KernelCall& call) {
  std::ranges::transform(call.value(0).bytes().span(), call.value(1).bytes().span(), call.outputArray().writableBytes(),
                         std::bit_and());
}

/// LiteRT leaves a shift past the width to the processor; StableHLO defines it as zero.
void shiftOperandLeft(KernelCall& call) {
  dispatchInteger(call.type(0), [&]<typename T>() {
    std::ranges::transform(call.input<T>(0), call.input<T>(1), call.output<T>().begin(), [](T value, T shift) {
      return static_cast<T>(static_cast<uint64_t>(shift) < 8 * sizeof(T) ? static_cast<uint64_t>(value) << shift : 0);
    });
  });
}

const Family stablehloMaps([](Catalog& ops) {
  using enum ElementType;
  ops.add("STABLEHLO_ADD", Category::Math, {"a", "b"}, "", "Adds tensors of one shape.")
      .computes(likeOperandsRule, {realTypes, unprepared<combineOperands<Combination::Add>>})
      .versions({"2.16"});
  ops.add("STABLEHLO_MULTIPLY", Category::Math, {"a", "b"}, "", "Multiplies tensors of one shape.")
      .computes(likeOperandsRule, {realTypes, unprepared<combineOperands<Combination::Multiply>>})
      .versions({"2.16"});
  ops.add("STABLEHLO_MAXIMUM", Category::Math, {"a", "b"}, "", "The greater of each pair of elements.")
      .computes(likeOperandsRule, {realTypes, unprepared<combineOperands<Combination::Maximum>>})
      .versions({"2.16"});
  ops.add("STABLEHLO_MINIMUM", Category::Math, {"a", "b"}, "", "The lesser of each pair of elements.")
      .computes(likeOperandsRule, {realTypes, unprepared<combineOperands<Combination::Minimum>>})
      .versions({"2.16"});
  ops.add("STABLEHLO_AND", Category::Math, {"a", "b"}, "", "The bits that are set in both elements.")
      .computes(likeOperandsRule, {integerTypes | Bool, unprepared<andOperands>})
      .versions({"2.17"});
  ops.add("STABLEHLO_SHIFT_LEFT", Category::Math, {"input", "shift"}, "StablehloShiftLeftOptions",
          "Moves each element's bits toward the high end.")
      .computes(likeOperandsRule, {integerTypes, unprepared<shiftOperandLeft>})
      .versions({"2.17"});
});

}  // namespace

}  // namespace flatlens
