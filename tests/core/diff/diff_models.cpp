#include "diff_models.h"

#include <set>

#include "core/formats/model_file.h"
#include "tests/support/paths.h"

namespace flatlens::test {

ComparisonPtr compared(const Model& a, const Model& b) {
  return std::make_shared<const Comparison>(Both<ComparedModel>{ComparedModel{std::make_shared<const Model>(a), "a"},
                                                                ComparedModel{std::make_shared<const Model>(b), "b"}});
}

std::string changeList(const Comparison& comparison) {
  const auto text = [](const EntityRef& entity) { return entity.index() == 0 ? "-" : entityReference(entity); };
  std::multiset<std::string> lines;
  for (const Change& change : comparison.changes)
    if (change.kind != ChangeKind::Name)
      lines.insert(
          fmt::format("{} {} {}", kindName(change.kind), text(change.where[SideA]), text(change.where[SideB])));
  return fmt::format("{}", fmt::join(lines, ", "));
}

Model repeatedBlocks(int blocks, bool distinctWeights, std::mt19937& random) {
  const ArrayType row{ElementType::Float32, {1, 2}};
  ModelBuilder builder;
  int count = 0;
  const auto apply = [&](std::string_view type, std::vector<TensorId> inputs, Record options = {}) {
    const TensorId output = builder.tensor(fmt::format("t{}", count++), row);
    builder.op(type, std::move(inputs), {output}, std::move(options));
    return output;
  };
  const auto project = [&](TensorId input) {
    std::vector<float> weights(4, 0.5F);
    for (float& weight : weights) weight += distinctWeights ? static_cast<float>(random() % 1000) / 1000 - 1 : 0;
    return apply("FULLY_CONNECTED", {input, builder.constant(fmt::format("w{}", count), Array::of({2, 2}, weights))},
                 Record("FullyConnectedOptions"));
  };
  TensorId x = builder.input("x", row);
  const TensorId mask = builder.input("mask", row);
  for (int block = 0; block < blocks; ++block) {
    const TensorId normal = apply("TANH", {x});
    const TensorId query = project(normal), key = project(normal), value = project(normal);
    const TensorId scores =
        apply("ADD", {apply("MUL", {query, key}, Record("MulOptions")), mask}, Record("AddOptions"));
    const TensorId mixed = apply("MUL", {apply("LOGISTIC", {scores}), value}, Record("MulOptions"));
    x = apply("ADD", {x, apply("RELU", {project(mixed)})}, Record("AddOptions"));
  }
  builder.outputs({x});
  return builder.model();
}

Disguise disguised(const Model& model, std::mt19937& random) {
  const Subgraph& source = model.subgraphs[SubgraphId(0)];
  Disguise result{model};
  Subgraph copy{.name = source.name};
  std::vector<TensorId> tensors = source.tensors.ids();
  std::ranges::shuffle(tensors, random);
  for (const TensorId id : tensors) {
    Tensor tensor = source.tensors[id];
    tensor.name = fmt::format("renamed{}", result.tensors.size());
    result.tensors[id] = copy.tensors.add(tensor);
  }
  const auto renumbered = [&](std::vector<TensorId> ids) {
    for (TensorId& id : ids) id = result.tensors.at(id);
    return ids;
  };
  std::vector<OperatorId> waiting = source.order;
  std::set<TensorId> pending;
  for (const OperatorId id : waiting) pending.insert(source.operators[id].outputs[0]);
  while (!waiting.empty()) {
    const auto pick = waiting.begin() + static_cast<int>(random() % std::min<size_t>(waiting.size(), 12));
    Operator op = source.operators[*pick];
    if (std::ranges::any_of(op.inputs, [&](TensorId id) { return pending.contains(id); })) continue;
    pending.erase(op.outputs[0]);
    op.inputs = renumbered(op.inputs);
    op.outputs = renumbered(op.outputs);
    copy.order.push_back(result.operators[*pick] = copy.operators.add(op));
    waiting.erase(pick);
  }
  copy.inputs = renumbered(source.inputs);
  copy.outputs = renumbered(source.outputs);
  result.model.subgraphs.edit(SubgraphId(0)) = copy;
  return result;
}

Model sampleModel(const std::string& name) { return *openModelFile(sourcePath("resources/samples/" + name)).model; }

}  // namespace flatlens::test
