#include <bit>
#include <charconv>
#include <cmath>

#include <flatbuffers/util.h>

#include "core/base/text.h"
#include "core/formats/json/json.h"

namespace flatlens {
namespace {

class JsonWriter {
 public:
  std::string write(const Record& root) {
    circle_ = root.is("circle.Model");
    writeTable(root, 0);
    return std::move(text_ += '\n');
  }

 private:
  void newLine(size_t depth) { text_.append("\n").append(2 * depth, ' '); }

  void writeString(std::string_view text) {
    std::string quoted;
    flatbuffers::EscapeString(text.data(), text.size(), &quoted, true, true);
    text_ += printableJson(quoted);
  }

  void writeFloat(uint32_t bits) {
    const auto value = std::bit_cast<float>(bits);
    require(!std::isnan(value) || (bits & 0x7fffffff) == 0x7fc00000, "JSON cannot hold the NaN with the bits {:#x}",
            bits);
    const std::string digits = fmt::format("{}", value);
    if (!std::isfinite(value)) return writeString(digits);
    text_ += digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
  }

  void writeScalar(const Field& field, uint64_t bits) {
    const auto value = static_cast<int64_t>(bits);
    if (field.enumType) {
      if (circle_ && field.enumType->name == "TensorType" && value == circleUInt4) return writeString("UINT4");
      if (const EnumValue* known = field.enumType->find(value)) return writeString(known->name);
    }
    if (field.scalar == ScalarType::Float32) return writeFloat(bits);
    if (field.scalar == ScalarType::Bool && bits <= 1)
      text_ += bits != 0 ? "true" : "false";
    else
      text_ += (field.scalar == ScalarType::UInt64 ? fmt::format_int(bits) : fmt::format_int(value)).c_str();
  }

  void writeScalars(const Field& field, const Bytes& list, size_t depth) {
    constexpr size_t perLine = 32;
    const size_t size = scalarSize(field.scalar);
    for (size_t i = 0; i < list.size() / size; ++i) {
      if (i > 0) text_ += i % perLine == 0 ? "," : ", ";
      if (i > 0 && i % perLine == 0) newLine(depth + 1);
      writeScalar(field, loadScalarBits(list, i * size, field.scalar));
    }
  }

  void writeValue(const Field& field, const FieldValue& value, size_t depth) {
    if (field.kind == FieldKind::Scalar) return writeScalar(field, std::get<uint64_t>(value));
    if (field.kind == FieldKind::String) return writeString(std::get<Bytes>(value).text());
    if (field.kind == FieldKind::Table || field.kind == FieldKind::Union)
      return writeTable(std::get<std::vector<Record>>(value).front(), depth);
    text_ += '[';
    const auto separate = [&] { text_ += text_.back() == '[' ? "" : ", "; };
    if (field.kind == FieldKind::ScalarList) {
      writeScalars(field, std::get<Bytes>(value), depth);
    } else if (field.kind == FieldKind::StringList) {
      for (const Bytes& item : std::get<std::vector<Bytes>>(value)) {
        separate();
        writeString(item.text());
      }
    } else {
      for (const Record& item : std::get<std::vector<Record>>(value)) {
        separate();
        writeTable(item, depth);
      }
    }
    text_ += ']';
  }

  void writeKey(std::string_view key, size_t depth) {
    if (text_.back() != '{') text_ += ',';
    newLine(depth);
    text_.append("\"").append(key).append("\": ");
  }

  void writeTable(const Record& record, size_t depth) {
    text_ += '{';
    for (const auto& [field, value] : record.entries()) {
      if (field->kind == FieldKind::Union) {
        writeKey(field->name + "_type", depth + 1);
        writeString(field->enumType->find(*record.table(field->name).type())->name);
      }
      writeKey(circle_ ? circleFieldName(field->name) : field->name, depth + 1);
      writeValue(*field, value, depth + 1);
    }
    if (!record.entries().empty()) newLine(depth);
    text_ += '}';
  }

  std::string text_;
  bool circle_ = false;
};

}  // namespace

std::string recordJson(const Record& record) { return JsonWriter().write(record); }

std::string_view circleFieldName(std::string_view name) {
  return name == "adj_x" ? "adjoint_lhs" : name == "adj_y" ? "adjoint_rhs" : name;
}

const Format* formatOfJson(const std::string& path, int64_t version) {
  if (path.ends_with(".circle.json")) return Format::Circle;
  return path.ends_with(".tflite.json") || version == 3 ? Format::TfLite : Format::Circle;
}

}  // namespace flatlens
