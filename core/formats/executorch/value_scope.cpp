#include "core/formats/executorch/value_scope.h"

#include <numeric>

#include "core/base/limits.h"
#include "core/model/declared_size.h"
#include "core/ops/executorch/entries.h"

namespace flatlens::et {
namespace {

ElementType elementTypeOfTorch(int64_t type) {
  using enum ElementType;
  static const std::map<int64_t, ElementType> types{
      {0, UInt8},     {1, Int8},      {2, Int16},       {3, Int32},       {4, Int64},   {5, Float16}, {6, Float32},
      {7, Float64},   {9, Complex64}, {10, Complex128}, {11, Bool},       {12, Int8},   {13, UInt8},  {14, Int32},
      {15, BFloat16}, {22, UInt16},   {23, Float8E5M2}, {24, Float8E4M3}, {27, UInt16}, {28, UInt32}, {29, UInt64}};
  require(types.contains(type), "flatlens does not know PyTorch's type {}", type);
  return types.at(type);
}

std::optional<std::pair<int64_t, uint64_t>> placeOf(const Record& value) {
  if (!value.is("executorch.Tensor") || !value.has("place")) return std::nullopt;
  const Record& place = value.table("place");
  return {{place.integer("memory"),
           static_cast<uint64_t>(place.integer("offset_high")) << 32 | place.integer("offset_low")}};
}

bool hasData(const Record& tensor) { return tensor.integer("data") != 0 || tensor.table("extras").flag("is_external"); }

std::vector<int64_t> inverseOf(const std::vector<int64_t>& order) {
  std::vector<int64_t> inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i) inverse[order[i]] = static_cast<int64_t>(i);
  return inverse;
}

}  // namespace

ValueScope::ValueScope(ProgramBuilder& builder, const Record& method, const std::string& name, ValueScope* outer)
    : id(builder.model.subgraphs.add({.name = name})),
      graph(builder.model.subgraphs.edit(id)),
      builder_(builder),
      method_(method),
      outer_(outer) {}

const Record& ValueScope::value(int64_t index) const {
  builder_.spend(1);
  return itemAt(method_.tables("values"), index, "value").table("content");
}

std::vector<int64_t> ValueScope::members(int64_t index) const {
  const Record& list = value(index);
  return list && list.type()->find("values") ? list.integers("values") : std::vector{index};
}

Tensor ValueScope::declared(int64_t index) const {
  const Record& given = value(index);
  Tensor tensor{.name = fmt::format("value_{}", index), .hasRank = true};
  if (!given.is("executorch.Tensor")) {
    tensor.type = given.is("executorch.Real")   ? ElementType::Float64
                  : given.is("executorch.Bool") ? ElementType::Bool
                                                : ElementType::Int64;
    return tensor;
  }
  tensor.type = elementTypeOfTorch(given.integer("type"));
  tensor.shape = given.bytes("sizes").toVector<int32_t>();
  require(std::ssize(tensor.shape) <= limits::rank, "value {} has more than the limit of {} axes", index, limits::rank);
  if (const std::string_view name = given.table("extras").text("name"); !name.empty()) tensor.name = name;
  builder_.spend(tensor.name.size() / 16);
  if (const auto place = placeOf(given))
    tensor.rest = Record("executorch.Storage")
                      .setInteger("memory", place->first)
                      .setInteger("offset", static_cast<int64_t>(place->second));
  if (const std::vector<int64_t> order = dimOrder(index); !order.empty())
    tensor.rest = (tensor.rest ? tensor.rest : Record("executorch.Storage")).setIntegers("dim_order", order);
  return tensor;
}

std::vector<int64_t> ValueScope::dimOrder(int64_t index) const {
  if (!value(index).is("executorch.Tensor")) return {};
  std::vector<int64_t> order = value(index).integers("dim_order"), plain(value(index).bytes("sizes").size() / 4);
  std::iota(plain.begin(), plain.end(), 0);
  if (order.empty() || order == plain) return {};
  require(std::ssize(plain) <= limits::rank && std::ranges::is_permutation(order, plain),
          "the dim order of value {} does not fit its sizes", index);
  return order;
}

Tensor ValueScope::declaredAsStored(int64_t index) const {
  const Tensor logical = declared(index);
  Tensor tensor{.name = logical.name + "/stored", .type = logical.type};
  for (const int64_t axis : dimOrder(index)) tensor.shape.push_back(logical.shape[axis]);
  return tensor;
}

TensorId ValueScope::step(std::string_view type, TensorId input, const char* argument,
                          const std::vector<int64_t>& numbers, TensorId output) {
  const Bytes arguments = argumentMap([&](flexbuffers::Builder& map) {
    map.Vector(argument, [&] { std::ranges::for_each(numbers, [&](int64_t number) { map.Int(number); }); });
  });
  builder_.append(id,
                  {.code = builder_.code(type), .inputs = {input}, .outputs = {output}, .customOptions = arguments});
  return output;
}

std::optional<int64_t> ValueScope::occupant(const Place& place) const {
  if (written_.contains(place)) return written_.at(place);
  return outer_ ? outer_->occupant(place) : std::nullopt;
}

TensorId ValueScope::capture(TensorId outerTensor) {
  const Tensor& outer = outer_->graph.tensors[outerTensor];
  captured.push_back(outerTensor);
  return graph.inputs.emplace_back(
      graph.tensors.add({.name = outer.name, .type = outer.type, .shape = outer.shape, .hasRank = true}));
}

TensorId ValueScope::readData(int64_t index) {
  const Record& given = value(index);
  const bool isTensor = given.is("executorch.Tensor"), isState = placeOf(given).has_value();
  const std::vector<int64_t> order = isTensor && hasData(given) ? dimOrder(index) : std::vector<int64_t>();
  require(!isState || order.empty(), "flatlens does not read state in another dim order, as value {} has", index);
  Tensor tensor = order.empty() ? declared(index) : declaredAsStored(index);
  tensor.isVariable = isState;
  if (!isTensor) {
    const int64_t bits = given.integer(given.is("executorch.Real") ? "bits" : "number");
    builder_.setData(tensor, {Bytes::copyOf(&bits, sizeof bits)});
  } else if (given.table("extras").flag("is_external")) {
    builder_.setNamedData(tensor, given.table("extras").text("name"));
  } else if (hasData(given)) {
    builder_.setData(tensor, {builder_.file.dataOf(given)});
  }
  const TensorId added = graph.tensors.add(std::move(tensor));
  return stored_[index] = order.empty()
                              ? added
                              : step(orderType, added, "dims", inverseOf(order), graph.tensors.add(declared(index)));
}

TensorId ValueScope::read(int64_t index) {
  if (bound_.contains(index)) return bound_.at(index);
  if (stored_.contains(index)) return stored_.at(index);
  const Record& given = value(index);
  const auto place = placeOf(given);
  if (outer_ && (isComputed(index) || (place && !written_.contains(*place)))) {
    const TensorId outer = outer_->read(index);
    const auto known = std::ranges::find(captured, outer);
    return known != captured.end() ? graph.inputs[known - captured.begin()] : capture(outer);
  }
  if (!given.is("executorch.Tensor"))
    return given.is("executorch.Int") || given.is("executorch.Bool") || given.is("executorch.Real") ? readData(index)
                                                                                                    : TensorId();
  if (!place || declaredElements(declared(index)) == 0) return readData(index);

  // Nothing has written it, so it is a view of what lies in its place: a result, or else state, whose own value is the
  // first there.
  std::optional<int64_t> base = occupant(*place);
  for (int64_t i = 0; !base; ++i)
    if (placeOf(value(i)) == place) base = i;
  if (base == index) return readData(index);
  const TensorId source = read(*base);
  Tensor view = declared(index);
  view.rest = {};
  const std::vector<int64_t> size(view.shape.begin(), view.shape.end());
  const TensorId result = step(viewType, source, "size", size, graph.tensors.add(std::move(view)));
  return graph.tensors[source].isVariable ? result : bound_[index] = result;
}

TensorId ValueScope::write(int64_t index) {
  if (stored_.contains(index) && graph.tensors[stored_.at(index)].isVariable) return stored_.at(index);
  Tensor tensor = declared(index);
  if (const auto place = placeOf(value(index)); place && declaredElements(tensor) > 0) written_[*place] = index;
  return bound_[index] = graph.tensors.add(std::move(tensor));
}

TensorId ValueScope::rewrite(int64_t index) {
  const TensorId former = read(index);
  Tensor result = declared(index);
  result.name += "/updated";
  result.rest = {};
  const TensorId added = graph.tensors.add(std::move(result));
  return graph.tensors[former].isVariable ? added : bound_[index] = added;
}

TensorId ValueScope::readStored(int64_t index) {
  const std::vector<int64_t> order = dimOrder(index);
  const TensorId logical = read(index);
  return order.empty() ? logical : step(orderType, logical, "dims", order, graph.tensors.add(declaredAsStored(index)));
}

TensorId ValueScope::storedFor(int64_t index) {
  return dimOrder(index).empty() ? write(index) : graph.tensors.add(declaredAsStored(index));
}

void ValueScope::finishStored(int64_t index, TensorId stored) {
  if (const std::vector<int64_t> order = dimOrder(index); !order.empty())
    step(orderType, stored, "dims", inverseOf(order), write(index));
}

}  // namespace flatlens::et
