#include "core/tools/edit/custom_options.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/schema/flexbuffer.h"
#include "core/tools/edit/editing.h"

namespace flatlens {
namespace {

using flexbuffers::Builder;
using flexbuffers::Reference;

std::vector<Reference> itemsOf(const Reference& list) {
  std::vector<Reference> items;
  const auto gather = [&](const auto& vector) {
    for (size_t i = 0; i < vector.size(); ++i) items.push_back(vector[i]);
  };
  if (list.IsTypedVector())
    gather(list.AsTypedVector());
  else if (list.IsFixedTypedVector())
    gather(list.AsFixedTypedVector());
  else
    gather(list.AsVector());
  return items;
}

bool isFloat32(double value) { return static_cast<float>(value) == value; }

std::optional<std::string> valueText(const Reference& value) {
  if (value.IsBool()) return value.AsBool() ? "true" : "false";
  if (value.IsInt()) return std::to_string(value.AsInt64());
  if (value.IsUInt()) return std::to_string(value.AsUInt64());
  if (value.IsFloat())
    return isFloat32(value.AsDouble()) ? fmt::format("{}", value.AsFloat()) : fmt::format("{}", value.AsDouble());
  if (value.IsString()) return value.AsString().str();
  if (!value.IsAnyVector() || value.IsMap()) return std::nullopt;
  std::vector<std::string> items;
  for (const Reference& item : itemsOf(value)) {
    if (!item.IsNumeric()) return std::nullopt;
    items.push_back(*valueText(item));
  }
  return fmt::format("{}", fmt::join(items, ","));
}

void copyValue(Builder& builder, const Reference& value, int depth) {
  require(depth < limits::tableNesting, "its options are nested too deeply");
  if (value.IsMap()) {
    const flexbuffers::Map map = value.AsMap();
    const size_t start = builder.StartMap();
    for (size_t i = 0; i < map.size(); ++i) {
      builder.Key(map.Keys()[i].AsKey());
      copyValue(builder, map.Values()[i], depth + 1);
    }
    builder.EndMap(start);
  } else if (value.IsAnyVector()) {
    const size_t start = builder.StartVector();
    for (const Reference& item : itemsOf(value)) copyValue(builder, item, depth + 1);
    builder.EndVector(start, !value.IsVector(), value.IsFixedTypedVector());
  } else if (value.IsBool()) {
    builder.Bool(value.AsBool());
  } else if (value.IsInt()) {
    builder.Int(value.AsInt64());
  } else if (value.IsUInt()) {
    builder.UInt(value.AsUInt64());
  } else if (value.IsFloat()) {
    builder.Double(value.AsDouble());
  } else if (value.IsString()) {
    builder.String(value.AsString().str());
  } else if (value.IsKey()) {
    builder.Key(value.AsKey());
  } else if (value.IsBlob()) {
    builder.Blob(value.AsBlob().data(), value.AsBlob().size());
  } else {
    builder.Null();
  }
}

flexbuffers::Type guessType(std::string_view text) {
  if (text == "true" || text == "false") return flexbuffers::FBT_BOOL;
  try {
    parseReal(text);
  } catch (const Error&) {
    return flexbuffers::FBT_STRING;
  }
  return text.find_first_not_of("+-0123456789") == std::string_view::npos ? flexbuffers::FBT_INT
                                                                          : flexbuffers::FBT_FLOAT;
}

void putScalar(Builder& builder, flexbuffers::Type type, std::string_view text) {
  switch (type) {
    case flexbuffers::FBT_BOOL:
      require(text == "true" || text == "false" || text == "1" || text == "0", "'{}' is neither true nor false",
              printable(text));
      builder.Bool(text == "true" || text == "1");
      break;
    case flexbuffers::FBT_INT:
    case flexbuffers::FBT_INDIRECT_INT: builder.Int(parseInteger(text)); break;
    case flexbuffers::FBT_UINT:
    case flexbuffers::FBT_INDIRECT_UINT:
      require(parseInteger(text) >= 0, "{} is out of range", text);
      builder.UInt(parseInteger(text));
      break;
    case flexbuffers::FBT_FLOAT:
    case flexbuffers::FBT_INDIRECT_FLOAT: builder.Double(parseReal(text)); break;
    default: builder.String(std::string(text));
  }
}

void putLike(Builder& builder, const Reference& former, std::string_view text) {
  require(valueText(former).has_value(), "that option cannot be given as text");
  if (!former.IsAnyVector()) return putScalar(builder, former.GetType(), text);
  const std::vector<Reference> items = itemsOf(former);
  const size_t start = builder.StartVector();
  for (const std::string_view item : listItems(text))
    putScalar(builder, items.empty() ? flexbuffers::FBT_INT : items[0].GetType(), item);
  builder.EndVector(start, !former.IsVector(), false);
}

}  // namespace

std::vector<CustomOption> editableCustomOptions(const Bytes& options) {
  const std::optional<Reference> root = verifiedFlexRoot(options);
  if (!root || !root->IsMap()) return {};
  const flexbuffers::Map map = root->AsMap();
  std::vector<CustomOption> found;
  for (size_t i = 0; i < map.size(); ++i)
    if (const auto text = valueText(map.Values()[i])) found.push_back({map.Keys()[i].AsKey(), *text});
  return found;
}

Bytes withCustomOption(const Bytes& options, const std::string& name, std::string_view text) {
  const std::optional<Reference> root = verifiedFlexRoot(options);
  require(options.empty() || (root && root->IsMap()), "its custom options are not a FlexBuffer map");
  const flexbuffers::Map map = root ? root->AsMap() : flexbuffers::Map::EmptyMap();
  Builder builder;
  const size_t start = builder.StartMap();
  std::optional<Reference> former;
  for (size_t i = 0; i < map.size(); ++i) {
    if (name == map.Keys()[i].AsKey()) {
      former = map.Values()[i];
      continue;
    }
    builder.Key(map.Keys()[i].AsKey());
    copyValue(builder, map.Values()[i], 0);
  }
  builder.Key(name);
  if (former)
    putLike(builder, *former, text);
  else
    putScalar(builder, guessType(text), text);
  builder.EndMap(start);
  builder.Finish();
  return Bytes::copyOf(builder.GetBuffer());
}

}  // namespace flatlens
