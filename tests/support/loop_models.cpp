#include "tests/support/loop_models.h"

#include "tests/support/model_builder.h"

namespace flatlens::test {

ModelPtr doublingLoop() {
  const ArrayType whole{ElementType::Int32, {}};
  const ArrayType real{ElementType::Float32, {1}};
  ModelBuilder b;
  const TensorId rounds = b.input("rounds", whole);
  const TensorId x = b.input("x", real);
  const TensorId zero = b.constant("zero", Array::of<int32_t>({}, {0}));
  const std::vector results{b.tensor("count", whole), b.tensor("limit", whole), b.tensor("doubled", real)};
  const TensorId one = b.constant("one", Array::of<float>({1}, {1}));
  b.outputs({b.tensor("y", real)});
  b.op("WHILE", {zero, rounds, x}, results,
       Record("WhileOptions").setInteger("cond_subgraph_index", 1).setInteger("body_subgraph_index", 2));
  b.op("ADD", {results[2], one}, b.subgraph().outputs);

  b.beginSubgraph("cond");
  const std::vector tested{b.input("cond/count", whole), b.input("cond/limit", whole), b.input("cond/x", real)};
  b.outputs({b.tensor("more", {ElementType::Bool, {}})});
  b.op("LESS", {tested[0], tested[1]}, b.subgraph().outputs);

  b.beginSubgraph("body");
  const std::vector carried{b.input("body/count", whole), b.input("body/limit", whole), b.input("body/x", real)};
  const TensorId step = b.constant("step", Array::of<int32_t>({}, {1}));
  const TensorId two = b.constant("two", Array::of<float>({1}, {2}));
  const TensorId nextCount = b.tensor("next count", whole);
  const TensorId nextX = b.tensor("next x", real);
  b.op("ADD", {carried[0], step}, {nextCount});
  b.op("MUL", {carried[2], two}, {nextX});
  b.outputs({nextCount, carried[1], nextX});
  return b.build();
}

std::vector<ArrayPtr> doublingInputs(int32_t rounds, float x) {
  return {share(Array::of<int32_t>({}, {rounds})), share(Array::of<float>({1}, {x}))};
}

}  // namespace flatlens::test
