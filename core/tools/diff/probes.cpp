#include "core/tools/diff/probes.h"

#include <set>
#include <utility>

#include "core/kernels/moving.h"
#include "core/ops/op_spec.h"
#include "core/samples/tensor_values.h"
#include "core/tools/diff/error_stats.h"

namespace flatlens {
namespace {

/// By tensor id: whether it can depend on an input or on state.
std::vector<bool> varyingTensors(const Subgraph& subgraph) {
  std::vector<bool> varying(subgraph.tensors.idLimit());
  const auto mark = [&](const std::vector<TensorId>& tensors) {
    for (const TensorId id : tensors)
      if (subgraph.tensors.find(id)) varying[id.value] = true;
  };
  mark(subgraph.inputs);
  for (const OperatorId id : subgraph.order) {
    const Operator& op = subgraph.operators[id];
    const bool readsVarying = std::ranges::any_of(op.inputs, [&](TensorId input) {
      const Tensor* tensor = subgraph.tensors.find(input);
      return tensor && (varying[input.value] || tensor->isVariable);
    });
    if (readsVarying || opSpec(op.type()).hasEffects) mark(op.outputs);
  }
  return varying;
}

double covariance(const Array& a, const Array& b) {
  double sumOfA = 0, sumOfB = 0, products = 0;
  for (int64_t i = 0; i < a.size(); ++i) {
    sumOfA += a.number(i);
    sumOfB += b.number(i);
    products += a.number(i) * b.number(i);
  }
  return products - sumOfA * sumOfB / static_cast<double>(a.size());
}

}  // namespace

std::vector<TensorError> findProbes(const Comparison& comparison, const SubgraphMatch& match, bool isEntry) {
  const Subgraph& a = comparison.model(SideA).subgraphs[match.ids[SideA]];
  const Subgraph& b = comparison.model(SideB).subgraphs[match.ids[SideB]];
  const Both<std::vector<bool>> varying{varyingTensors(a), varyingTensors(b)};

  std::vector<TensorId> counterparts(b.tensors.idLimit());
  const auto offer = [&](TensorId x, TensorId y) {
    if (a.tensors.find(x) && b.tensors.find(y) && !counterparts[y.value] && varying[SideA][x.value] &&
        varying[SideB][y.value])
      counterparts[y.value] = x;
  };
  std::set<Both<TensorId>> outputs;
  for (size_t i = 0; i < b.outputs.size(); ++i)
    if (const PortId port = match.outputs.partner(SideB, PortId(i)))
      outputs.insert({a.outputs[port.value], b.outputs[i]});
  for (const TensorId id : b.tensors.ids()) offer(match.tensors.partner(SideB, id), id);
  for (const auto [x, y] : outputs) offer(x, y);
  for (const OperatorId id : b.order)
    if (const Operator* partner = a.operators.find(match.operators.partner(SideB, id)))
      for (size_t i = 0; i < std::min(partner->inputs.size(), b.operators[id].inputs.size()); ++i)
        offer(partner->inputs[i], b.operators[id].inputs[i]);

  std::vector<TensorError> probes;
  const auto add = [&](TensorId x, TensorId y, OperatorId producer) {
    probes.push_back({.tensors = {TensorRef{match.ids[SideA], x}, TensorRef{match.ids[SideB], y}},
                      .producer = producer,
                      .isOutput = outputs.erase({x, y}) > 0 && isEntry});
  };
  std::vector<OperatorId> producers(b.tensors.idLimit());
  const auto addAll = [&](const std::vector<TensorId>& tensors, OperatorId producer) {
    for (const TensorId id : tensors) {
      if (!b.tensors.find(id)) continue;
      producers[id.value] = producer;
      if (counterparts[id.value] && b.tensors[id].type != ElementType::Resource)
        add(std::exchange(counterparts[id.value], TensorId()), id, producer);
    }
  };
  addAll(b.inputs, OperatorId());
  for (const OperatorId id : b.order) addAll(b.operators[id].outputs, id);
  // Outputs are always compared, even constant ones and those that now give another tensor.
  for (const auto [x, y] : std::set(outputs))
    if (isEntry && a.tensors.find(x) && b.tensors.find(y)) add(x, y, producers[y.value]);
  return probes;
}

ArrayPtr laidOutLike(const ArrayPtr& value, const Array& like, bool mayTranspose) {
  if (!value) return nullptr;
  ArrayPtr best = value->shape() == like.shape()             ? value
                  : sameLayout(value->shape(), like.shape()) ? share(value->reshaped(like.shape()))
                                                             : nullptr;
  if (!mayTranspose || value->rank() != 4 || !holdsRealValues(value->type()) || !holdsRealValues(like.type()))
    return best;
  for (const auto& order : {std::vector<int64_t>{0, 2, 3, 1}, std::vector<int64_t>{0, 3, 1, 2},
                            std::vector<int64_t>{1, 2, 3, 0}, std::vector<int64_t>{3, 0, 1, 2}}) {
    const StridedView view = StridedView(value->shape()).permuted(order);
    if (view.shape != like.shape()) continue;
    const ArrayPtr turned = share(takeView(*value, view, view.shape));
    if (!best || covariance(*turned, like) > covariance(*best, like)) best = turned;
  }
  return best;
}

bool storeAlike(const Tensor& a, const Tensor& b) {
  return a.type == b.type && (!isInteger(a.type) || (a.quantization.scales == b.quantization.scales &&
                                                     a.quantization.zeroPoints == b.quantization.zeroPoints));
}

ArrayPtr convertValue(const Model& model, TensorRef from, const ArrayPtr& value, const Tensor& to) {
  if (!value) return nullptr;
  if (storeAlike(model[from], to) && !(isInteger(to.type) && isFloat(value->type()))) return value;
  if (!holdsRealValues(value->type()) || !holdsRealValues(to.type)) return nullptr;
  try {
    const RealValues real(model, from, *value);
    return share(fromRealNumbers(real.isQuantized() ? real.toFloat32() : *value, to).value);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace flatlens
