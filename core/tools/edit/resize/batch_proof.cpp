#include "core/tools/edit/resize/batch_proof.h"

#include "core/kernels/strided_view.h"
#include "core/runtime/machine.h"
#include "core/samples/random_values.h"

namespace flatlens {
namespace {

using Items = std::array<ArrayPtr, 2>;

/// Whether `both` is the items' elements in turns of `run`.
bool interleaves(const Array& both, const Items& items, int64_t run) {
  // Floats may be summed in another order.
  double tolerance = isQuantizedType(both.type()) ? 1 : 0;
  for (int64_t i = 0; i < both.size() && isFloat(both.type()); ++i)
    if (std::isfinite(both.number(i))) tolerance = std::max(tolerance, 1e-3 * std::abs(both.number(i)));
  for (int64_t i = 0; i < both.size(); ++i)
    if (std::abs(both.number(i) - items[i / run % 2]->number(i / run / 2 * run + i % run)) > tolerance) return false;
  return true;
}

bool holdsBoth(const Array& both, const Items& items) {
  const Shape& one = items[0]->shape();
  if (both.rank() != items[0]->rank() || both.size() != 2 * items[0]->size() || one != items[1]->shape()) return false;
  const size_t axis = std::ranges::mismatch(one, both.shape()).in1 - one.begin();
  for (int64_t part = 1; part <= one[axis]; ++part)
    if (one[axis] % part == 0 && interleaves(both, items, part * axesCount(one, axis + 1))) return true;
  return false;
}

}  // namespace

bool keepsItemsApart(const Model& single, const Model& pair, SubgraphId entry) {
  std::mt19937_64 random(1);
  std::array<std::vector<ArrayPtr>, 3> inputs;
  for (const TensorId id : single.subgraphs[entry].inputs) {
    const Array both = randomValues(pair[TensorRef{entry, id}], random);
    const ArrayType one = single[TensorRef{entry, id}].arrayType();
    const size_t second = one.shape == both.shape() ? 0 : both.bytes().size() / 2;
    require(second == 0 || holdsRealValues(one.element), "its {} input cannot be tried", one.element);
    inputs[0].push_back(share(Array(one, both.bytes())));
    inputs[1].push_back(share(Array(one, Bytes::copyOf(both.bytes().text().substr(second)))));
    inputs[2].push_back(share(both));
  }
  const RunOptions options{.keepAllValues = true};
  Machine first(std::make_shared<const Model>(single), options), second(first.program(), options);
  Machine together(std::make_shared<const Model>(pair), options);
  first.invoke(entry, inputs[0]);
  second.invoke(entry, inputs[1]);
  together.invoke(entry, inputs[2]);

  const Subgraph& subgraph = single.subgraphs[entry];
  for (const OperatorId op : subgraph.order)
    for (const TensorId id : subgraph.operators[op].outputs) {
      if (!id) continue;
      const ArrayPtr both = together.value({entry, id});
      const Items items{first.value({entry, id}), second.value({entry, id})};
      if (!both || !items[0] || !items[1] || both->size() == 0 || !holdsRealValues(both->type())) continue;
      const bool startedWithBatch =
          items[0]->rank() > 1 && items[0]->shape()[0] == 1 && std::ranges::count(subgraph.outputs, id) > 0;
      if (startedWithBatch && both->shape() != items[0]->shape() && both->shape()[0] != 2) return false;
      // What has no batch, such as a shape, must not depend on the item.
      if (both->shape() == items[0]->shape() ? *items[0] != *items[1] : !holdsBoth(*both, items)) return false;
    }
  return true;
}

}  // namespace flatlens
