#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/c_array/c_arrays.h"
#include "core/formats/c_array/c_statements.h"
#include "core/formats/c_array/c_tokens.h"

namespace flatlens {
namespace {

constexpr std::array<std::string_view, 4> lengthWords{"len", "length", "size", "bytes"};

class LengthSearch {
 public:
  LengthSearch(std::span<const std::string_view> texts, const FoundArray& array, bool hasTwinOfItsSize, int64_t size)
      : array_(array), hasTwin_(hasTwinOfItsSize), formerSize_(std::ssize(array.content)), size_(size) {
    for (const std::string_view text : texts) statements_.read(text, array.name);
  }

  std::vector<std::string_view> find() && {
    for (const CStatement& bound : statements_.bounds) followBound(bound);
    const bool found = followNamedLengths() || mendStaleLengths("len") || followLengthsByValue();
    // Beside a length that is right, another number is a former length only if it is near.
    for (const auto& [name, constant] : statements_.constants)
      if (const int64_t stated = resolved(constant).number().value_or(0);
          isOwn(name) && stated > formerSize_ / 2 && stated < formerSize_ * 2)
        change(constant);
    if (!found && !mendStaleLengths(""))
      for (const auto& [name, constant] : statements_.constants)
        if (isOwn(name) && resolved(constant).isArithmetic() && !resolved(constant).number() && size_ != formerSize_)
          change(constant);
    return std::move(spots_);
  }

 private:
  /// MODEL_SIZE beside the array `model` may be a picture's size.
  bool isOwn(std::string_view name) const {
    return name.starts_with(array_.name) && !lengthWordOf(name, array_.name).empty();
  }

  /// Follows `m_len = M_LENGTH` to a statement that has a value of its own.
  const CStatement& resolved(const CStatement& start) const {
    constexpr int mostAliases = 8;
    const CStatement* statement = &start;
    for (int step = 0; step < mostAliases && statement->value.size() == 1; ++step)
      if (const auto target = statements_.constants.find(statement->value[0]); target != statements_.constants.end())
        statement = &target->second;
    return *statement;
  }

  void change(const CStatement& start) {
    const CStatement& end = resolved(start);
    if (end.number() == size_) return;
    // The twin may use the same macro.
    const CStatement& statement = hasTwin_ && lengthWordOf(end.name, array_.name).empty() ? start : end;
    if (statement.value.size() > 1)
      fail("line {}: the length of {} is an expression, which flatlens cannot change to {}; write it as one number",
           CTokens(statement.source).lineOf(statement.value[0]), array_.name, size_);
    spots_.push_back(statement.value[0]);
  }

  /// A bound with room to spare may serve other arrays too, so it changes only when the model outgrows it.
  void followBound(const CStatement& bound) {
    const std::optional<int64_t> room = resolved(bound).number();
    if (room ? room == formerSize_ || (room > formerSize_ && room < size_)
             : resolved(bound).isArithmetic() && size_ > formerSize_)
      change(bound);
  }

  bool followNamedLengths() {
    bool found = false;
    for (const auto& [name, constant] : statements_.constants) {
      if (lengthWordOf(name, array_.name).empty()) continue;
      const std::vector<std::string_view>& value = resolved(constant).value;
      found |= value.size() > 1 && std::ranges::count(value, array_.name) > 0;  // sizeof(m)
      if (resolved(constant).number() != formerSize_) continue;
      change(constant);
      found = true;
    }
    return found;
  }

  bool mendStaleLengths(std::string_view word) {
    bool found = false;
    for (const auto& [name, constant] : statements_.constants) {
      if (!isOwn(name) || !lengthWordOf(name, array_.name).starts_with(word) ||
          resolved(constant).number().value_or(0) == 0)
        continue;
      change(constant);
      found = true;
    }
    return found;
  }

  bool followLengthsByValue() {
    bool found = false;
    for (const auto& [name, constant] : statements_.constants) {
      const std::string lower = lowerCase(name);
      if (hasTwin_ || constant.number() != formerSize_ || lower.find("arena") != std::string::npos ||
          std::ranges::none_of(lengthWords, [&](std::string_view word) { return lower.ends_with(word); }))
        continue;
      change(constant);
      found = true;
    }
    return found;
  }

  const FoundArray& array_;
  bool hasTwin_;
  int64_t formerSize_;
  int64_t size_;
  CStatements statements_;
  std::vector<std::string_view> spots_;
};

}  // namespace

std::string lengthWordOf(std::string_view name, std::string_view array) {
  if (array.empty() || !lowerCase(name).starts_with(lowerCase(array))) return {};
  name.remove_prefix(array.size());
  if (name.starts_with('_')) name.remove_prefix(1);
  return std::ranges::count(lengthWords, lowerCase(name)) > 0 ? lowerCase(name) : "";
}

std::vector<std::string_view> findLengths(std::span<const std::string_view> texts, const FoundArray& array,
                                          bool hasTwinOfItsSize, size_t size) {
  return LengthSearch(texts, array, hasTwinOfItsSize, static_cast<int64_t>(size)).find();
}

}  // namespace flatlens
