#include "core/kernels/fast/fast_families.h"
#include "core/ops/shape_math.h"

namespace flatlens::fast {

Evaluate prepareArgExtreme(const KernelSetup& setup, const simd::Routines& routines) {
  if (setup.type(0) != ElementType::Int8 && setup.type(0) != ElementType::UInt8) return {};
  const std::span<const int32_t> shape = setup.shape(0);
  const int axis = resolveAxis(setup.integer(1), setup.rank(0));
  if (shape[axis] >= 1 << 23) return {};
  // Flipping the sign bit orders signed bytes as unsigned ones, and flipping all bits reverses the order.
  const simd::ArgMaxJob shared{.outer = elementCount(shape.first(axis)),
                               .depth = shape[axis],
                               .inner = elementCount(shape.subspan(axis + 1)),
                               .flip = static_cast<uint8_t>((setup.type(0) == ElementType::Int8 ? 0x80 : 0) ^
                                                            (setup.op().type() == "ARG_MIN" ? 0xff : 0))};
  return [shared, &routines](KernelCall& call) {
    const Array& input = call.value(0);
    Array indices = Array::uninitialized({ElementType::Int32, call.outputShape()});
    int32_t* found = indices.writable<int32_t>().data();
    spread(call.threads(), shared.outer, input.size(), [&](int64_t begin, int64_t end) {
      routines.argMax({input.bytes().data() + begin * shared.depth * shared.inner, end - begin, shared.depth,
                       shared.inner, shared.flip, found + begin * shared.inner});
    });
    if (call.outputType() == ElementType::Int32) return call.setOutput(0, std::move(indices));
    std::ranges::copy(indices.values<int32_t>(), call.output<int64_t>().begin());
  };
}

}  // namespace flatlens::fast
