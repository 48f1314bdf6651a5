#include "core/samples/npy.h"

#include <filesystem>
#include <set>

#include "core/base/text.h"
#include "core/base/zip.h"

namespace flatlens {
namespace {

constexpr std::string_view npyMagic = "\x93NUMPY";

struct NpyType {
  std::string_view code;
  ElementType type;
};

/// NumPy saves the bfloat16 of JAX, TensorFlow and ml_dtypes as two untyped bytes.
constexpr NpyType npyTypes[] = {
    {"f2", ElementType::Float16},   {"f4", ElementType::Float32},     {"f8", ElementType::Float64},
    {"i1", ElementType::Int8},      {"i2", ElementType::Int16},       {"i4", ElementType::Int32},
    {"i8", ElementType::Int64},     {"u1", ElementType::UInt8},       {"u2", ElementType::UInt16},
    {"u4", ElementType::UInt32},    {"u8", ElementType::UInt64},      {"b1", ElementType::Bool},
    {"c8", ElementType::Complex64}, {"c16", ElementType::Complex128}, {"V2", ElementType::BFloat16},
};

struct NpyHeader {
  char kind = 0;
  size_t itemSize = 0;
  bool bigEndian = false;
  bool columnMajor = false;
  Shape shape;
};

/// The header is a Python dictionary.
NpyHeader parseNpyHeader(std::string_view dictionary) {
  std::string text(dictionary);
  std::erase(text, ' ');
  std::ranges::replace(text, '"', '\'');
  const auto valueAfter = [&](std::string_view start, char end) {
    const size_t at = text.find(start);
    if (at == std::string::npos) return std::optional<std::string_view>();
    const std::string_view rest = std::string_view(text).substr(at + start.size());
    return std::optional(rest.substr(0, rest.find(end)));
  };
  const std::optional<std::string_view> shape = valueAfter("'shape':(", ')');
  require(shape.has_value(), "its header gives no shape");
  std::string_view type = valueAfter("'descr':'", '\'').value_or("");
  NpyHeader header{.bigEndian = type.starts_with('>'),
                   .columnMajor = text.find("'fortran_order':True") != std::string::npos};
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  require(!type.starts_with('O'), "it holds pickled Python objects; save a plain array of numbers or text");
  require(type.size() > 1 && type.size() < 10 && type.find_first_not_of("0123456789", 1) == std::string_view::npos,
          "it holds records or dates; save a plain array of numbers or text");
  header.kind = type[0];
  header.itemSize = parseInteger(type.substr(1)) * (header.kind == 'U' ? 4 : 1);
  for (const std::string_view size : split(*shape, ','))
    if (!trimmed(size).empty())  // Python 2 wrote 3L
      header.shape.push_back(toDimension(parseInteger(trimmed(size.substr(0, size.find('L'))))));
  return header;
}

std::pair<NpyHeader, uint64_t> headerOf(const Bytes& bytes) {
  require(isNpy(bytes) && bytes.size() >= 12, "it is not a .npy file");
  const bool shortHeader = bytes.data()[6] == 1;
  const size_t start = shortHeader ? 10 : 12;
  const size_t length = shortHeader ? bytes.load<uint16_t>(8) : bytes.load<uint32_t>(8);
  require(bytes.contains(start, length), "its header is cut short");
  return {parseNpyHeader(bytes.text().substr(start, length)), start + length};
}

Bytes withBytesReversed(const Bytes& data, size_t wordSize) {
  Bytes swapped = Bytes::copyOf(data.text());
  for (size_t at = 0; at + wordSize <= data.size(); at += wordSize)
    std::reverse(swapped.writable() + at, swapped.writable() + at + wordSize);
  return swapped;
}

Bytes toRowMajor(const Bytes& data, const NpyHeader& header) {
  Bytes ordered = Bytes::allocate(data.size());
  for (size_t source = 0; source < data.size() / header.itemSize; ++source) {
    size_t target = 0;
    size_t rest = source;
    for (const int32_t size : header.shape) {
      target = target * size + rest % size;
      rest /= size;
    }
    std::memcpy(ordered.writable() + target * header.itemSize, data.data() + source * header.itemSize, header.itemSize);
  }
  return ordered;
}

Array stringsFrom(const Bytes& data, const NpyHeader& header) {
  std::vector<std::string> strings(data.size() / header.itemSize);
  for (size_t i = 0; i < strings.size(); ++i) {
    const Bytes item = data.slice(i * header.itemSize, header.itemSize);
    if (header.kind == 'U') {
      const std::vector<char32_t> letters = item.toVector<char32_t>();
      require(std::ranges::none_of(letters, [](char32_t c) { return c > 0x10ffff || (c >= 0xd800 && c < 0xe000); }),
              "element {} is not Unicode text", i);
      // The standard library's one conversion to UTF-8 that is not deprecated.
      strings[i] = std::filesystem::path(letters.begin(), letters.end()).string();
    } else {
      strings[i] = item.text();
    }
    strings[i].erase(strings[i].find_last_not_of('\0') + 1);
  }
  return Array::ofStrings(header.shape, strings);
}

Bytes npyFile(std::string_view descr, const Shape& shape, std::string_view data) {
  constexpr size_t prefixSize = 10;
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", descr,
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  header.append(63 - (prefixSize + header.size()) % 64, ' ').push_back('\n');
  const char versionAndSize[] = {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  header = std::string(npyMagic).append(versionAndSize, 4) + header;
  Bytes file = Bytes::allocate(header.size() + data.size());
  std::ranges::copy(data, std::ranges::copy(header, file.writable()).out);
  return file;
}

}  // namespace

bool isNpy(const Bytes& bytes) { return bytes.text().starts_with(npyMagic); }

bool isNpz(const Bytes& bytes) { return bytes.text().starts_with("PK\3\4") || bytes.text().starts_with("PK\5\6"); }

std::optional<std::pair<ArrayType, uint64_t>> plainNpyLayout(const Bytes& start) {
  const auto [header, offset] = headerOf(start);
  const auto* known = std::ranges::find(npyTypes, fmt::format("{}{}", header.kind, header.itemSize), &NpyType::code);
  if (known == std::end(npyTypes) || header.bigEndian || header.columnMajor) return std::nullopt;
  return std::pair(ArrayType{known->type, header.shape}, offset);
}

Array parseNpy(const Bytes& bytes) {
  const auto [header, offset] = headerOf(bytes);
  require(header.itemSize > 0, "its elements have no size");
  Bytes data = bytes.from(offset);
  const auto count = static_cast<uint64_t>(elementCount(header.shape));
  if (count > data.size() / header.itemSize)
    fail("it is cut short: {} needs {} elements but it holds {}", shapeText(header.shape), count,
         data.size() / header.itemSize);
  data = data.slice(0, count * header.itemSize);
  if (header.columnMajor) data = toRowMajor(data, header);
  if (header.kind == 'S') return stringsFrom(data, header);
  if (header.kind == 'U') return stringsFrom(header.bigEndian ? withBytesReversed(data, 4) : data, header);

  const std::string code = fmt::format("{}{}", header.kind, header.itemSize);
  const auto* known = std::ranges::find(npyTypes, code, &NpyType::code);
  require(known != std::end(npyTypes), "its element type '{}' is not supported", code);
  if (header.bigEndian) data = withBytesReversed(data, header.kind == 'c' ? header.itemSize / 2 : header.itemSize);
  return {{known->type, header.shape}, data};
}

Bytes writeNpy(const Array& array) {
  if (array.type() == ElementType::String) {
    size_t width = 1;
    for (const std::string_view text : array.strings()) width = std::max(width, text.size());
    std::string padded;
    for (const std::string_view text : array.strings()) padded.append(text).append(width - text.size(), '\0');
    return npyFile(fmt::format("|S{}", width), array.shape(), padded);
  }
  if (array.type() == ElementType::BFloat16) {
    Array widened = Array::uninitialized({ElementType::Float32, array.shape()});
    std::ranges::transform(array.values<BFloat16>(), widened.writable<float>().begin(), toDouble<BFloat16>);
    return writeNpy(widened);
  }
  const auto* known = std::ranges::find(npyTypes, memoryType(array.type()), &NpyType::type);
  require(known != std::end(npyTypes), "NumPy has no type for {}", array.type());
  return npyFile(fmt::format("{}{}", elementSize(array.type()) == 1 ? '|' : '<', known->code), array.shape(),
                 array.bytes().text());
}

std::vector<NamedArray> parseNpz(const Bytes& bytes) {
  std::vector<NamedArray> arrays;
  for (const ZipMember& member : readZip(bytes)) {
    const std::string name = member.name.substr(0, member.name.size() - (member.name.ends_with(".npy") ? 4 : 0));
    arrays.push_back({name, within(printable(member.name), [&] { return parseNpy(member.content); })});
  }
  return arrays;
}

Bytes writeNpz(const std::vector<NamedArray>& arrays) {
  std::vector<ZipMember> members;
  std::set<std::string> used{""};
  for (const auto& [wanted, array] : arrays) {
    std::string name = printable(wanted);
    // An archive that is unpacked with a careless tool must not write outside its folder.
    if (name.starts_with('/') || name.find("..") != std::string::npos)
      std::ranges::replace_if(
          name, [](char letter) { return letter == '/' || letter == '\\'; }, '_');
    while (!used.insert(name).second) name += fmt::format("_{}", members.size());
    members.push_back({name + ".npy", writeNpy(array)});
  }
  return writeZip(members);
}

}  // namespace flatlens
