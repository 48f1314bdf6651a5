// ATen's operators that pick or replace elements by index. Each works out where the elements lie first.

#include "core/kernels/moving.h"
#include "core/ops/executorch/entries.h"

namespace flatlens::et {
namespace {

/// One axis of a tensor, and indices along it.
struct Pick {
  Term indices;
  int64_t size, stride;
};

/// The offsets of `rest`, each moved by the indices at its place. They must have its shape.
Term offsetsOf(Composer& c, const StridedView& rest, const std::vector<Pick>& picks, bool wraps) {
  Terms inputs;
  for (const Pick& pick : picks) {
    require(indexTypes.contains(c.type(pick.indices)), "flatlens takes only integers as indices, not {}",
            c.type(pick.indices));
    inputs.push_back(c.cast(pick.indices, ElementType::Int64));
  }
  return c.compute({ElementType::Int64, rest.shape}, inputs, [=](const std::vector<ArrayPtr>& values) {
    Array offsets = Array::uninitialized({ElementType::Int64, rest.shape});
    const std::span<int64_t> all = offsets.writable<int64_t>();
    std::ranges::copy(rest.offsets(), all.begin());
    for (size_t k = 0; k < picks.size(); ++k)
      for (size_t i = 0; const int64_t index : values[k]->values<int64_t>()) {
        require(index < picks[k].size && index >= (wraps ? -picks[k].size : 0), "the index {} is outside an axis of {}",
                index, picks[k].size);
        all[i++] += (index < 0 ? index + picks[k].size : index) * picks[k].stride;
      }
    return offsets;
  });
}

/// As NumPy: the indices' common shape stands where their axes stood if those are adjacent, and otherwise first.
Term indexedOffsets(Composer& c, Term x, const Terms& indices, bool wraps) {
  const StridedView whole(c.shape(x));
  require(std::ssize(indices) <= c.rank(x), "it has more indices than {} has axes", shapeText(whole.shape));
  std::vector<size_t> axes;
  Shape common;
  for (size_t axis = 0; axis < indices.size(); ++axis)
    if (indices[axis]) {
      axes.push_back(axis);
      common = broadcastShapes(common, c.shape(indices[axis]));
    }
  require(!axes.empty(), "it has no index");
  const size_t place = axes.back() - axes.front() + 1 == axes.size() ? axes.front() : 0;
  StridedView rest;
  for (size_t axis = 0; axis < whole.shape.size(); ++axis) {
    for (const int32_t size : axis == place ? common : Shape()) rest.appendAxis(size, 0);
    if (std::ranges::count(axes, axis) == 0) rest.appendAxis(whole.shape[axis], whole.strides[axis]);
  }
  std::vector<Pick> picks;
  for (const size_t axis : axes) {
    Shape aligned = c.shape(indices[axis]);
    aligned.resize(aligned.size() + rest.shape.size() - place - common.size(), 1);
    picks.push_back(
        {c.stretched(c.reshaped(indices[axis], aligned), rest.shape), whole.shape[axis], whole.strides[axis]});
  }
  return offsetsOf(c, rest, picks, wraps);
}

Term takenAt(Composer& c, Term x, Term offsets) {
  return c.compute({c.type(x), c.shape(offsets)}, {x, offsets}, [](const std::vector<ArrayPtr>& inputs) {
    return takeRuns(*inputs[0], inputs[1]->values<int64_t>(), inputs[1]->shape());
  });
}

Terms indexed(Composer& c) { return {takenAt(c, c["self"], indexedOffsets(c, c["self"], c.list("indices"), true))}; }

Terms embedded(Composer& c) { return {takenAt(c, c["weight"], indexedOffsets(c, c["weight"], {c["indices"]}, false))}; }

Terms indexSelected(Composer& c) {
  Terms indices(c.axis("dim", c["self"]));
  indices.push_back(c.reshaped(c["index"], {-1}));
  return {takenAt(c, c["self"], indexedOffsets(c, c["self"], indices, false))};
}

Terms gathered(Composer& c) {
  const Term x = c["self"];
  const int axis = resolveAxis(c.integer("dim"), c.rank(x));
  const StridedView whole(c.shape(x));
  StridedView rest = whole;
  rest.shape = c.shape(c["index"]);
  require(rest.shape.size() == whole.shape.size(), "its index has another rank than its input");
  for (int i = 0; i < c.rank(x); ++i)
    require(i == axis || rest.shape[i] <= whole.shape[i], "its index is larger than its input");
  rest.strides[axis] = 0;
  return {takenAt(c, x, offsetsOf(c, rest, {{c["index"], whole.shape[axis], whole.strides[axis]}}, false))};
}

Terms indexPut(Composer& c) {
  require(c.integer("accumulate") == 0, "flatlens has no kernel that accumulates");
  const Term x = c["self"], offsets = indexedOffsets(c, x, c.list("indices"), true);
  Shape given = c.shape(c["values"]);
  while (std::ssize(given) > c.rank(offsets) && given.front() == 1) given.erase(given.begin());
  const Term values = c.stretched(c.reshaped(c.cast(c["values"], c.type(x)), given), c.shape(offsets));
  return {c.compute({c.type(x), c.shape(x)}, {x, offsets, values}, [](const std::vector<ArrayPtr>& inputs) {
    Assembly result(inputs[0]->clone());
    const Elements source(*inputs[2]);
    for (int64_t i = 0; const int64_t offset : inputs[1]->values<int64_t>()) result.copyRun(offset, source, i++, 1);
    return result.finish();
  })};
}

void enterIndexing(Catalog& ops) {
  constexpr Category lookup = Category::Lookup;
  enter(ops, "aten::embedding.out", lookup, "*weight *indices padding_idx scale_grad_by_freq sparse", embedded)
      .sameAs("EMBEDDING_LOOKUP");
  enter(ops, "aten::index.Tensor_out", lookup, "*self **indices", indexed).sameAs("GATHER_ND");
  enter(ops, "aten::index_select.out", lookup, "*self dim *index", indexSelected).sameAs("GATHER");
  enter(ops, "aten::gather.out", lookup, "*self dim *index sparse_grad", gathered).sameAs("GATHER_ND");
  enter(ops, "aten::index_put.out", lookup, "*self **indices *values accumulate", indexPut);
  enter(ops, "aten::index_put_", Category::State, "*self **indices *values accumulate", indexPut);
}

const Family atenIndexing(enterIndexing, OpDialect::Foreign);

}  // namespace
}  // namespace flatlens::et
