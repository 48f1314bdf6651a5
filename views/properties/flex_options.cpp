#include "core/base/text.h"
#include "core/schema/flexbuffer.h"
#include "views/document/plain_text.h"
#include "views/properties/entity_sheets.h"

namespace flatlens {
namespace {

constexpr size_t longestFlexText = 400;

void appendFlex(std::string& text, const flexbuffers::Reference& value);

template <typename Items>
void appendFlexItems(std::string& text, const Items& items, const flexbuffers::TypedVector* keys = nullptr) {
  text += keys ? '{' : '[';
  // The limit also ends the recursion, since each level adds a bracket.
  size_t i = 0;
  for (; i < items.size() && text.size() < longestFlexText; ++i) {
    if (i > 0) text += ", ";
    if (keys) text += printable((*keys)[i].AsKey()) + ": ";
    appendFlex(text, items[i]);
  }
  if (i < items.size()) text += " …";
  text += keys ? '}' : ']';
}

std::string flexNumberText(double number) {
  const auto narrow = static_cast<float>(number);
  return narrow == number ? fmt::format("{}", narrow) : fmt::format("{}", number);
}

bool isShortText(const flexbuffers::String& string) {
  const std::string_view text(string.c_str(), string.size());
  return text.size() <= longestFlexText && printable(text) == text && toQt(text).toStdString() == text;
}

void appendFlex(std::string& text, const flexbuffers::Reference& value) {
  if (value.IsMap()) {
    const flexbuffers::TypedVector keys = value.AsMap().Keys();
    return appendFlexItems(text, value.AsMap().Values(), &keys);
  }
  if (value.IsVector()) return appendFlexItems(text, value.AsVector());
  if (value.IsTypedVector()) return appendFlexItems(text, value.AsTypedVector());
  if (value.IsFixedTypedVector()) return appendFlexItems(text, value.AsFixedTypedVector());
  if (value.IsFloat())
    text += flexNumberText(value.AsDouble());
  else if (value.IsBlob())
    text += byteSizeText(value.AsBlob().size()) + " of data";
  else if (value.IsString() && !isShortText(value.AsString()))
    text += byteSizeText(value.AsString().size()) + " of data";
  else
    text += printable(value.ToString());
}

void addFlexEntry(PropertySheet& sheet, const std::string& key, const flexbuffers::Reference& value,
                  PropertySheet::EditStart edit) {
  std::string text;
  appendFlex(text, value);
  const QString label = key.empty() ? "(no key)" : displayText(key);
  const bool plain = value.IsNumeric() || value.IsBool() || (value.IsString() && isShortText(value.AsString()));
  if (edit.empty() || !plain) return sheet.addText(label, text.empty() ? "(empty)" : toQt(text));
  edit.push_back(key);
  if (value.IsBool())
    sheet.addFlag(label, value.AsBool(), edit);
  else
    sheet.addField(label, toQt(text), edit);
}

}  // namespace

void addFlexRows(PropertySheet& sheet, const Bytes& bytes, const PropertySheet::EditStart& edit) {
  constexpr size_t mostBytesShown = 48;
  if (bytes.empty()) return;
  const std::optional<flexbuffers::Reference> root = verifiedFlexRoot(bytes);
  if (root && root->IsMap()) {
    return sheet.addMany(root->AsMap().size(), [&sheet, bytes, map = root->AsMap(), edit](size_t i) {
      addFlexEntry(sheet, map.Keys()[i].AsKey(), map.Values()[i], edit);
    });
  }
  // Three arbitrary bytes can pass for a scalar, but hardly for a list.
  if (root && root->IsAnyVector()) return addFlexEntry(sheet, "Value", *root, {});
  const auto first = bytes.span().first(std::min(bytes.size(), mostBytesShown));
  sheet.addText("Size", toQt(byteSizeText(bytes.size())));
  sheet.addText("Bytes", toQt(fmt::format("{:02x}{}", fmt::join(first, " "), first.size() < bytes.size() ? " …" : "")));
}

}  // namespace flatlens
