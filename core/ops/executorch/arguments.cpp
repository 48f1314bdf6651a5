#include "core/ops/executorch/arguments.h"

#include "core/base/text.h"

namespace flatlens::et {
namespace {

constexpr std::string_view mentionPrefix = "input ";

int mentionedInput(const flexbuffers::Reference& item) {
  const std::string text = item.AsString().str();
  require(text.starts_with(mentionPrefix), "an argument is not of the kind that it takes");
  return toDimension(parseInteger(text.substr(mentionPrefix.size())));
}

}  // namespace

std::string inputMention(size_t input) { return fmt::format("{}{}", mentionPrefix, input); }

flexbuffers::Reference Arguments::given(const char* name) const {
  require(has(name), "its argument {} is missing", name);
  return map_[name];
}

std::vector<flexbuffers::Reference> Arguments::items(const char* name) const {
  if (!has(name)) return {};
  if (!map_[name].IsVector()) return {map_[name]};
  std::vector<flexbuffers::Reference> list;
  const flexbuffers::Vector vector = map_[name].AsVector();
  for (size_t i = 0; i < vector.size(); ++i) list.push_back(vector[i]);
  return list;
}

bool Arguments::isReal(const char* name) const {
  const flexbuffers::Reference item = given(name);
  return item.IsString() ? isFloat(op_.type(mentionedInput(item))) : item.IsFloat();
}

double Arguments::realOf(const flexbuffers::Reference& item) const {
  if (item.IsNumeric() || item.IsBool()) return item.AsDouble();
  const Array& value = op_.value(mentionedInput(item));
  require(value.size() == 1, "an argument is {} and not one number", value.arrayType().text());
  return value.number(0);
}

int64_t Arguments::integerOf(const flexbuffers::Reference& item) const {
  return item.IsNumeric() || item.IsBool() ? flexInteger(item) : op_.integer(mentionedInput(item));
}

std::vector<int64_t> Arguments::integers(const char* name) const {
  std::vector<int64_t> list;
  for (const flexbuffers::Reference& item : items(name)) list.push_back(integerOf(item));
  return list;
}

std::vector<double> Arguments::reals(const char* name) const {
  std::vector<double> list;
  for (const flexbuffers::Reference& item : items(name)) list.push_back(realOf(item));
  return list;
}

std::vector<int> Arguments::inputs(const char* name) const {
  std::vector<int> list;
  for (const flexbuffers::Reference& item : items(name)) list.push_back(item.IsNull() ? -1 : mentionedInput(item));
  return list;
}

}  // namespace flatlens::et
