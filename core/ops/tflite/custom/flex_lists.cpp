// TensorFlow's lists of tensors, which Keras's recurrent layers fill in a loop.

#include "core/ops/catalog.h"
#include "core/ops/expectations.h"
#include "core/ops/kernel_call.h"
#include "core/ops/tflite/custom/list_step.h"

namespace flatlens {
namespace {

/// A list is one string: its items as a list of strings. An item has its type, its rank, its sizes and its elements,
/// or nothing while it is not set.
class TensorList {
 public:
  explicit TensorList(int32_t count) : items_(count) {}
  explicit TensorList(const Array& value) {
    require(value.size() == 1, "its list is damaged");
    const Bytes bytes = Bytes::copyOf(value.string(0));
    for (const Array all({ElementType::String, {bytes.load<int32_t>(0)}}, bytes);
         const std::string_view item : all.strings())
      items_.emplace_back(item);
  }

  int32_t size() const { return toDimension(std::ssize(items_)); }
  Array value() const { return Array::ofStrings({}, std::array{Array::ofStrings({size()}, items_).bytes().text()}); }

  void set(int64_t index, const ArrayType& type, std::string_view elements) {
    Shape header{static_cast<int32_t>(type.element), toDimension(std::ssize(type.shape))};
    header.insert(header.end(), type.shape.begin(), type.shape.end());
    items_[checked(index)] = std::string(Bytes::copyOf(header).text()).append(elements);
  }

  /// One that is not set is zeros like the others.
  Array get(int64_t index) const {
    const auto given =
        items_[checked(index)].empty() ? std::ranges::find_if_not(items_, &std::string::empty) : items_.begin() + index;
    require(given != items_.end(), "no item of its list is set");
    const Bytes bytes = Bytes::copyOf(*given);
    const size_t sizes = sizeof(int32_t) * bytes.load<uint32_t>(4);
    const ArrayType type{static_cast<ElementType>(bytes.load<int32_t>(0)), bytes.slice(8, sizes).toVector<int32_t>()};
    return items_[index].empty() ? Array::zeros(type) : Array(type, bytes.slice(8 + sizes, bytes.size() - 8 - sizes));
  }

 private:
  size_t checked(int64_t index) const {
    require(index >= 0 && index < size(), "its list of {} has no item {}", size(), index);
    return index;
  }

  std::vector<std::string> items_;
};

template <int... items>
OutputTypes listRule(const OpContext& c) {
  if (!(holdsRealValues(c.type(items)) && ...)) throw WrongType("its list can hold only numbers");
  return {{ElementType::String, {}}};
}

void reserveList(KernelCall& call) {
  require(call.integer(1) <= 1 << 20, "its list of {} items is too long", call.integer(1));
  call.setOutput(0, TensorList(toDimension(call.integer(1))).value());
}

void listFromTensor(KernelCall& call) {
  const Shape& shape = expectRankFrom(call, 0, 1);
  require(call.value(0).size() > 0, "its tensor is empty");
  const ArrayType item{call.type(0), {shape.begin() + 1, shape.end()}};
  const size_t bytes = call.value(0).bytes().size() / shape[0];
  TensorList list(shape[0]);
  for (int32_t i = 0; i < shape[0]; ++i) list.set(i, item, call.value(0).bytes().text().substr(i * bytes, bytes));
  call.setOutput(0, list.value());
}

void setListItem(KernelCall& call) {
  TensorList list(call.value(0));
  list.set(call.integer(1), call.arrayType(2), call.value(2).bytes().text());
  call.setOutput(0, list.value());
}

OutputTypes listItemRule(const OpContext& c) { return {TensorList(c.value(0)).get(c.integer(1)).arrayType()}; }
void getListItem(KernelCall& call) { call.setOutput(0, TensorList(call.value(0)).get(call.integer(1))); }

OutputTypes stackedListRule(const OpContext& c) {
  const TensorList list(c.value(0));
  ArrayType type = list.get(0).arrayType();
  type.shape.insert(type.shape.begin(), list.size());
  return {type};
}

void stackList(KernelCall& call) {
  const TensorList list(call.value(0));
  const ArrayType first = list.get(0).arrayType();
  for (int32_t i = 0; i < list.size(); ++i) {
    const Array item = list.get(i);
    require(item.arrayType() == first, "its list has both {} and {}", first.text(), item.arrayType().text());
    std::ranges::copy(item.bytes().span(), call.outputArray().writableBytes() + i * item.bytes().size());
  }
}

const Family flexLists([](Catalog& ops) {
  using enum ElementType;
  ops.add("CUSTOM:FlexTensorListReserve", Category::Custom, {"element_shape", "count"}, "",
          "Makes a list whose items are not set.")
      .outputs({"list"})
      .computes(listRule<>, {indexTypes, unprepared<reserveList>})
      .form(ListStep::Reserve);
  ops.add("CUSTOM:FlexTensorListFromTensor", Category::Custom, {"input", "element_shape"}, "",
          "Makes a list of a tensor's parts along its first axis.")
      .outputs({"list"})
      .computes(listRule<0>, {realTypes, unprepared<listFromTensor>})
      .form(ListStep::FromTensor);
  ops.add("CUSTOM:FlexTensorListSetItem", Category::Custom, {"list", "index", "item"}, "",
          "Gives the list with one item replaced.")
      .outputs({"list"})
      .computes(listRule<2>, {String, unprepared<setListItem>})
      .form(ListStep::Set);
  ops.add("CUSTOM:FlexTensorListGetItem", Category::Custom, {"list", "index", "element_shape"}, "",
          "Gives one item of a list.")
      .computes(listItemRule, {String, unprepared<getListItem>})
      .form(ListStep::Get);
  ops.add("CUSTOM:FlexTensorListStack", Category::Custom, {"list", "element_shape"}, "",
          "Stacks a list's items along a new first axis.")
      .computes(stackedListRule, {String, unprepared<stackList>})
      .form(ListStep::Stack);
});

}  // namespace
}  // namespace flatlens
