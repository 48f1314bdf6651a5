#include "core/samples/text_inputs.h"

#include "core/base/text.h"
#include "core/model/declared_size.h"
#include "core/ops/declared_op.h"
#include "core/ops/op_spec.h"
#include "core/tensor/native_types.h"

namespace flatlens {
namespace {

TextRole roleByName(const std::string& name) {
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(
        words, [lower = lowerCase(name)](std::string_view word) { return lower.find(word) != std::string::npos; });
  };
  if (has({"cache", "past_key"})) return TextRole::Cache;
  if (has({"mask"})) return TextRole::Mask;
  if (has({"type_ids", "segment"})) return TextRole::Segments;
  if (has({"pos"})) return TextRole::Positions;
  return has({"ids", "token"}) ? TextRole::Ids : TextRole::Unknown;
}

/// The rows of the first constant that the input picks from while it is still integers, or 0.
int32_t rowsLookedUp(const Model& model, TensorRef input) {
  const Subgraph& subgraph = model.subgraphs[input.subgraph];
  std::set<TensorId> derived{input.id};
  for (const OperatorId id : subgraph.order) {
    const DeclaredOp op(model, {input.subgraph, id});
    if (opSpec(op.op).has(Trait::ReadsOnlyShape) ||
        std::ranges::none_of(op.op.inputs, [&](TensorId each) { return derived.contains(each); }))
      continue;
    if (!isFloat(op.output().type) && !op.output().quantization.isAffine()) {
      derived.insert(op.op.outputs.begin(), op.op.outputs.end());
    } else if (opSpec(op.op).category == Category::Lookup) {
      for (size_t i = 0; i < op.op.inputs.size(); ++i)
        if (!derived.contains(op.op.inputs[i]) && op.rank(i) == 2) return op.input(i).shape[0];
    }
  }
  return 0;
}

Array filledBy(ElementType type, const Shape& shape, const std::function<double(int64_t index)>& number) {
  Array array = Array::uninitialized({type, shape});
  dispatch<int32_t, int64_t, float, bool>(type, [&]<typename T>() {
    for (int64_t i = 0; T & value : array.writable<T>()) value = static_cast<T>(number(i++));
  });
  return array;
}

/// A decoder's has a row for each token over the whole cache, and is added to the scores unless it is boolean.
Array maskFor(const Tensor& input, const Shape& shape, int64_t count, int32_t position) {
  if (shape.size() < 3) return filledBy(input.type, shape, [&](int64_t i) { return i % shape.back() < count; });
  const int64_t columns = shape.back(), rows = shape[shape.size() - 2];
  const bool isAdded = isFloat(input.type);
  return filledBy(input.type, shape, [&](int64_t i) {
    const bool sees = i % columns <= position + i / columns % rows;
    return !isAdded ? sees : sees ? 0 : -0.7 * std::numeric_limits<float>::max();
  });
}

}  // namespace

std::vector<TextRole> textRoles(const Model& model, const EntryPoint& entry) {
  constexpr int32_t mostSegments = 16;
  std::vector<TextRole> roles;
  std::map<int32_t, size_t, std::greater<>> byRows;
  for (const Port& port : entry.inputs) {
    TextRole& role = roles.emplace_back(roleByName(port.name()));
    if (role != TextRole::Unknown || !(indexTypes | ElementType::Bool).contains(model[port.tensor].type)) continue;
    const int32_t rows = rowsLookedUp(model, port.tensor);
    if (rows > mostSegments) byRows[rows] = roles.size() - 1;
    role = rows > mostSegments                              ? TextRole::Positions
           : rows > 0                                       ? TextRole::Segments
           : std::ranges::count(roles, TextRole::Mask) == 0 ? TextRole::Mask
                                                            : TextRole::Unknown;
  }
  if (!byRows.empty() && std::ranges::count(roles, TextRole::Ids) == 0) roles[byRows.begin()->second] = TextRole::Ids;
  return roles;
}

std::optional<int32_t> tokenRoom(const Model& model, const EntryPoint& entry, std::span<const TextRole> roles) {
  require(std::ranges::count(roles, TextRole::Ids) == 1, "the model has not one input that takes tokens");
  const Tensor& ids = model[entry.inputs[std::ranges::find(roles, TextRole::Ids) - roles.begin()].tensor];
  require(!ids.shape.empty() && indexTypes.contains(ids.type) && declaredElements(ids) > 0, "its input of tokens is {}",
          ids.arrayType().text());
  return isDynamicAxis(ids, ids.shape.size() - 1) ? std::nullopt : std::optional(ids.shape.back());
}

std::vector<ArrayPtr> textInputs(const Model& model, const EntryPoint& entry, std::span<const TextRole> roles,
                                 std::span<const int32_t> tokens, int32_t position) {
  const int32_t count = toDimension(std::ssize(tokens)), room = tokenRoom(model, entry, roles).value_or(count);
  require(count > 0 && count <= room, "the text has {}, but the model takes from 1 to {}", counted(count, "token"),
          room);
  std::vector<ArrayPtr> values(roles.size());
  for (size_t i = 0; i < roles.size(); ++i) {
    const Tensor& input = model[entry.inputs[i].tensor];
    if (roles[i] == TextRole::Cache) continue;
    require(roles[i] != TextRole::Unknown && !input.shape.empty(),
            "flatlens cannot tell what its input '{}' takes for a text", printable(entry.inputs[i].name()));
    Shape shape = input.shape;
    for (size_t axis = shape.size() > 1 ? 1 : 0; axis < shape.size(); ++axis)
      if (isDynamicAxis(input, axis)) shape[axis] = room;
    values[i] = share(roles[i] == TextRole::Mask ? maskFor(input, shape, count, position)
                                                 : filledBy(input.type, shape, [&, role = roles[i]](int64_t index) {
                                                     const int64_t at = index % shape.back();
                                                     return role == TextRole::Positions           ? position + at
                                                            : role == TextRole::Ids && at < count ? tokens[at]
                                                                                                  : 0;
                                                   }));
  }
  return values;
}

}  // namespace flatlens
