#include "core/rewrite/hard_swish.h"

#include "core/kernels/fused_activation.h"

namespace flatlens {

bool isFloatHardSwish(const Subgraph& subgraph, const Operator& op) {
  return &opSpec(op) == &knownOpSpec("HARD_SWISH") && subgraph.tensors[op.inputs.at(0)].type == ElementType::Float32;
}

bool writeHardSwishAsProduct(GraphWriter& writer, const Operator& op, bool byChannel) {
  if (!isFloatHardSwish(writer.graph, op)) return false;
  constexpr int relu6 = static_cast<int>(Activation::Relu6);
  const TensorId x = op.inputs[0], gate = writer.like(x, "gate");
  if (const Shape shape = writer[x].shape; byChannel && shape.size() == 4) {
    const auto filled = [&](const Shape& sizes, float number) {
      return writer.constant(Array::of(sizes, std::vector<float>(shape[3], number)));
    };
    writer.add("DEPTHWISE_CONV_2D", {x, filled({1, 1, 1, shape[3]}, 1), filled({shape[3]}, 3)},
               {{"stride_w", 1}, {"stride_h", 1}, {"depth_multiplier", 1}, {"fused_activation_function", relu6}}, gate);
  } else {
    writer.add("ADD", {x, writer.scalar(3)}, {{"fused_activation_function", relu6}}, gate);
  }
  writer.add("MUL", {writer.add("MUL", {x, gate}, {}, writer.like(x, "gated")), writer.scalar(1.0F / 6)}, {},
             op.outputs[0]);
  return true;
}

}  // namespace flatlens
