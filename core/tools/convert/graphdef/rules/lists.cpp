// TensorArrays and TensorLists of a set length, as one tensor with the items along its first axis.
//
// A TensorArray's nodes take a handle first and a "flow" last, which orders them. The flow holds the tensor here.

#include <numeric>

#include "core/tools/convert/graphdef/node.h"

namespace flatlens::lowering {
namespace {

bool isTensorArray(const Node& n) { return n.type().starts_with("TensorArray"); }

size_t listIndex(const Node& n) { return isTensorArray(n) ? n.inputCount() - 1 : 0; }

Value* blankList(Draft& d, Value* length) {
  Value* list = d.newValue({});
  list->blankLength = length;
  return list;
}

Value* lengthOf(Draft& d, Value* list) {
  return list->blankLength ? list->blankLength : Draft::assume(d.emit("GATHER", {d.shapeOf(list), d.scalar(0)}), {});
}

Value* listOfOne(Draft& d, Value* number) { return d.emit("EXPAND_DIMS", {d.indices(number), d.scalar(0)}); }

Value* zerosOfShape(Draft& d, Value* shape, ElementType type) {
  return d.emit("FILL", {shape, d.scalar(0, type)}, {}, type);
}

Values newTensorArray(const Node& n, std::string_view /*builtin*/) {
  require(!n.flag("dynamic_size"), "an array that grows is not supported");
  return {n.draft.scalar(0), blankList(n.draft, n.input(0))};
}

Values reserveList(const Node& n, std::string_view /*builtin*/) { return {blankList(n.draft, n.input(1))}; }

Values wholeList(const Node& n, std::string_view /*builtin*/) { return {n.input(0)}; }

Values listLength(const Node& n, std::string_view /*builtin*/) {
  return {lengthOf(n.draft, n.listInput(listIndex(n)))};
}

/// Whether the positions are known to be all those of the list, in order.
bool areAllPositions(const Value& positions, const Value& length) {
  if (!positions.constant || !length.constant || positions.constant->rank() != 1) return false;
  std::vector<int64_t> counting(positions.constant->size());
  std::iota(counting.begin(), counting.end(), 0);
  return length.constant->integers() == std::vector{positions.constant->size()} &&
         positions.constant->integers() == counting;
}

Values readItems(const Node& n, std::string_view builtin) {
  Value* list = n.input(listIndex(n));
  if (areAllPositions(*n.input(1), *lengthOf(n.draft, list))) return {list};
  return {n.draft.emit(builtin, {list, n.input(1)})};
}

Values scatterItems(const Node& n, std::string_view builtin) {
  Draft& d = n.draft;
  Value* length = n.listInput(listIndex(n))->blankLength;
  require(length != nullptr, "it must be the first to write to its array");
  Value* items = n.input(2);
  if (areAllPositions(*n.input(1), *length)) return {items};
  Value* itemShape = d.emit("SLICE", {d.shapeOf(items), d.integers({1}), d.integers({-1})});
  return {d.emit(
      builtin,
      {d.emit("EXPAND_DIMS", {n.input(1), d.scalar(1)}), items, d.concatenate({listOfOne(d, length), itemShape})}, {},
      items->element())};
}

Values writeItem(const Node& n, std::string_view builtin) {
  require(!n.flag("resize_if_index_out_of_bounds"), "a list that grows is not supported");
  Draft& d = n.draft;
  Value* list = n.listInput(listIndex(n));
  Value* item = n.input(2);
  const PartialShape itemShape = item->form.shape();
  require(itemShape.has_value(), "the rank of its item must be known");
  if (list->blankLength || !item->form.fixed) {
    Value* shape = d.concatenate({listOfOne(d, lengthOf(d, list)), d.shapeOf(item)});
    // In a loop, the first write stretches the axes that `zeroedList` could not know.
    list = list->blankLength ? zerosOfShape(d, shape, item->element()) : d.emit("BROADCAST_TO", {list, shape});
  }
  Value* start = d.concatenate({listOfOne(d, n.input(1)), d.integers(std::vector<int32_t>(itemShape->size()))});
  Value* written = d.emit(builtin, {list, d.emit("EXPAND_DIMS", {item, d.scalar(0)}), start});
  Shape listShape = *itemShape;
  listShape.insert(listShape.begin(), -1);
  return {Draft::assume(written, listShape)};
}

}  // namespace

Value* zeroedList(Draft& draft, const Value& blank, const Form& written) {
  Shape sizes = written.shape().value_or(Shape());
  require(!sizes.empty(), "the rank of a list that it writes must be known");
  sizes.erase(sizes.begin());
  std::ranges::replace(sizes, -1, 1);
  Value* zeros = zerosOfShape(draft, draft.concatenate({listOfOne(draft, blank.blankLength), draft.integers(sizes)}),
                              written.element);
  sizes.insert(sizes.begin(), -1);
  return Draft::assume(zeros, sizes);
}

std::vector<NodeRule> listNodeRules() {
  return {
      {"TensorArrayV3", newTensorArray},
      {"TensorListReserve", reserveList},
      {"TensorListFromTensor TensorListStack", wholeList},
      {"TensorArraySizeV3 TensorListLength", listLength},
      {"TensorArrayReadV3 TensorArrayGatherV3 TensorListGetItem TensorListGather", readItems, "GATHER"},
      {"TensorArrayScatterV3", scatterItems, "SCATTER_ND"},
      {"TensorArrayWriteV3 TensorListSetItem", writeItem, "DYNAMIC_UPDATE_SLICE"},
  };
}

}  // namespace flatlens::lowering
