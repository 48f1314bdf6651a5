#include <algorithm>
#include <bit>
#include <charconv>
#include <map>

#include <flatbuffers/util.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/flatbuffer/records.h"
#include "core/formats/json/json.h"

namespace flatlens {
namespace {

// flatc's JSON is not JSON: names may lack quotes, and strings may hold \x escapes. Its own parser takes about a
// hundred bytes of memory for each byte of weights.
class JsonReader {
 public:
  explicit JsonReader(std::string_view text) : text_(text) {}

  Bytes read(const std::string& path) {
    try {
      const Format* format = formatOfJson(path, findVersion());
      circle_ = format == Format::Circle;
      at_ = 0;
      const Record root = readTable(schemaOf(format).model, 0);
      require(peek() == '\0', "there is more after the model");
      require(root.has("subgraphs"), "it has no subgraphs");
      return buildFlatbuffer(root, format->identifier);
    } catch (const Error& error) {
      fail("not a model as JSON: line {}: {}", 1 + std::ranges::count(text_.substr(0, at_), '\n'), error.what());
    }
  }

 private:
  char peek() {
    while (at_ < text_.size()) {
      const std::string_view rest = text_.substr(at_);
      if (static_cast<unsigned char>(rest[0]) <= ' ')
        ++at_;
      else if (rest.starts_with("//"))
        at_ += std::min(rest.find('\n'), rest.size());
      else if (rest.starts_with("/*"))
        at_ += std::min(rest.find("*/", 2), rest.size() - 2) + 2;
      else
        return rest[0];
    }
    return '\0';
  }

  bool take(char mark) {
    const bool found = peek() == mark;
    at_ += found ? 1 : 0;
    return found;
  }

  [[noreturn]] void failExpecting(std::string_view what) const {
    require(at_ < text_.size(), "{} should follow; the file may be cut short", what);
    fail("expected {} before '{}'", what, printable(text_.substr(at_, 12)));
  }

  void expect(char mark) {
    if (!take(mark)) failExpecting(fmt::format("'{}'", mark));
  }

  template <typename ReadItem>
  void readItems(char open, char close, ReadItem readItem) {
    expect(open);
    while (!take(close)) {
      readItem();
      if (peek() != close) expect(',');
    }
  }

  uint32_t readHex(size_t digits) {
    uint32_t value = 0;
    const std::string_view text = text_.substr(at_, digits);
    if (std::from_chars(text.begin(), text.end(), value, 16).ptr != text.begin() + digits) failExpecting("hex digits");
    at_ += digits;
    return value;
  }

  void readEscape(std::string& text) {
    constexpr std::string_view letters = "bfnrt\"'\\/";
    if (at_ == text_.size()) failExpecting("an escape");
    const char letter = text_[at_++];
    if (letter == 'x') {
      text += static_cast<char>(readHex(2));
    } else if (letter == 'u') {
      uint32_t point = readHex(4);
      if ((point & 0xfc00) == 0xd800 && text_.substr(at_, 2) == "\\u") {
        at_ += 2;
        point = 0x10000 + ((point & 0x3ff) << 10) + (readHex(4) & 0x3ff);
      }
      flatbuffers::ToUTF8(point, &text);
    } else {
      require(letters.find(letter) != std::string_view::npos, "a string has an unknown escape");
      text += std::string_view("\b\f\n\r\t\"'\\/")[letters.find(letter)];
    }
  }

  /// A string, a name or a number.
  std::string readWord() {
    const char quote = peek();
    std::string word;
    if (quote == '"' || quote == '\'') {
      for (++at_; at_ < text_.size() && text_[at_] != quote;) {
        if (const char letter = text_[at_++]; letter == '\\')
          readEscape(word);
        else
          word += letter;
      }
      expect(quote);
      return word;
    }
    const auto belongs = [](char letter) {
      return flatbuffers::is_alnum(letter) || letter == '_' || letter == '.' || letter == '-' || letter == '+';
    };
    while (at_ < text_.size() && belongs(text_[at_])) word += text_[at_++];
    if (word.empty()) failExpecting("a value");
    return word;
  }

  void skipValue() {
    int64_t depth = 0;
    do {
      if (take('{') || take('['))
        ++depth;
      else if (depth > 0 && (take('}') || take(']')))
        --depth;
      else if (depth == 0 || (!take(',') && !take(':')))
        readWord();
    } while (depth > 0);
  }

  int64_t findVersion() {
    for (expect('{'); peek() != '}'; take(',')) {
      const std::string key = readWord();
      expect(':');
      if (key == "version") return parseInteger(readWord());
      skipValue();
    }
    return 0;
  }

  static uint64_t floatBits(std::string_view word) {
    float value = 0;
    const auto [end, error] = std::from_chars(word.begin() + (word.starts_with('+') ? 1 : 0), word.end(), value);
    if (error != std::errc() || end != word.end()) fail("'{}' is not a 32-bit float", printable(word));
    return std::bit_cast<uint32_t>(value);
  }

  uint64_t readScalar(const Field& field) {
    const std::string word = readWord();
    if (field.scalar == ScalarType::Float32) return floatBits(word);
    if (field.scalar == ScalarType::Bool && (word == "true" || word == "false")) return word == "true";
    if (field.enumType) {
      if (circle_ && field.enumType->name == "TensorType" && word == "UINT4") return int64_t{circleUInt4};
      if (const EnumValue* known = field.enumType->find(word)) return known->value;
    }
    const bool negative = word.starts_with('-');
    const std::string_view digits = std::string_view(word).substr(negative ? 1 : 0);
    const bool hex = digits.starts_with("0x");
    uint64_t magnitude = 0;
    const auto [end, error] = std::from_chars(digits.begin() + (hex ? 2 : 0), digits.end(), magnitude, hex ? 16 : 10);
    const bool isSigned = field.scalar == ScalarType::Int8 || field.scalar == ScalarType::Int16 ||
                          field.scalar == ScalarType::Int32 || field.scalar == ScalarType::Int64;
    const uint64_t highest = UINT64_MAX >> (64 - 8 * scalarSize(field.scalar) + (isSigned ? 1 : 0));
    const uint64_t lowest = isSigned ? highest + 1 : 0;
    if (error != std::errc() || end != digits.end() || magnitude > (negative ? lowest : highest))
      fail("{} cannot be '{}'", field.name, printable(word));
    return negative ? -magnitude : magnitude;
  }

  FieldValue readValue(const Field& field, int depth) {
    std::string scalars;
    std::vector<Bytes> strings;
    std::vector<Record> tables;
    switch (field.kind) {
      case FieldKind::Scalar: return readScalar(field);
      case FieldKind::String: return Bytes::copyOf(readWord());
      case FieldKind::ScalarList:
        readItems('[', ']', [&] {
          const uint64_t bits = readScalar(field);
          scalars.append(reinterpret_cast<const char*>(&bits), scalarSize(field.scalar));
        });
        return Bytes::copyOf(scalars);
      case FieldKind::StringList:
        readItems('[', ']', [&] { strings.push_back(Bytes::copyOf(readWord())); });
        return strings;
      case FieldKind::TableList:
        readItems('[', ']', [&] { tables.push_back(readTable(*field.table, depth + 1)); });
        return tables;
      default: tables.push_back(readTable(*field.table, depth + 1)); return tables;
    }
  }

  static const Field* findField(const TableType& type, std::string_view key) {
    for (const Field& field : type.fields)
      if (field.name == key || circleFieldName(field.name) == key) return &field;
    return nullptr;
  }

  const TableType* readUnionType(const Field& field) {
    const std::string word = readWord();
    if (word == "NONE" || word == "0") return nullptr;
    for (const EnumValue& member : field.enumType->values)
      if (member.name == word || std::to_string(member.value) == word) return member.table;
    fail("{} has no member '{}'", field.enumType->name, printable(word));
  }

  Record readTable(const TableType& type, int depth) {
    require(depth <= limits::tableNesting, "tables are nested too deeply");
    Record record(type);
    // Sorted keys put a union's value before its type, so values are read last.
    std::map<const Field*, const TableType*> unionTypes;
    std::map<const Field*, size_t> unionValues;
    readItems('{', '}', [&] {
      const std::string key = readWord();
      expect(':');
      const Field* field = findField(type, key);
      if (peek() == 'n' && text_.substr(at_, 4) == "null") return skipValue();
      if (!field) {
        field = key.ends_with("_type") ? type.find(key.substr(0, key.size() - 5)) : nullptr;
        require(field && field->kind == FieldKind::Union, "{} has no field '{}'", type.name, printable(key));
        unionTypes[field] = readUnionType(*field);
        return;
      }
      if (record.stored(*field) || unionValues.contains(field)) fail("{} is given twice", key);
      if (field->kind != FieldKind::Union) return record.store(*field, readValue(*field, depth));
      unionValues[field] = at_;
      skipValue();
    });
    const size_t end = at_;
    for (const auto& [field, position] : unionValues) {
      at_ = position;
      require(unionTypes[field] != nullptr, "{0} needs a {0}_type", field->name);
      record.setTable(field->name, readTable(*unionTypes[field], depth + 1));
    }
    at_ = end;
    return record;
  }

  std::string_view text_;
  size_t at_ = 0;
  bool circle_ = false;
};

}  // namespace

Bytes flatbufferFromJson(std::string_view json, const std::string& path) { return JsonReader(json).read(path); }

}  // namespace flatlens
