#pragma once

#include <map>

#include "core/base/error.h"
#include "core/formats/flatbuffer/records.h"

namespace flatlens::et {

/// A tensor's bytes in a .ptd file, or under a key in the program itself.
struct NamedBytes {
  Bytes data;
  bool isExternal = false;
};

/// The tables of a .pte file, and the segments that follow them.
class ProgramFile {
 public:
  /// `dataFile` may be empty. Fails when a segment lies outside its file.
  ProgramFile(const Bytes& bytes, const Bytes& dataFile);

  const Record& root() const { return parsed_.root; }
  const std::vector<std::string>& unknownContent() const { return parsed_.unknownContent; }
  /// From a constant's first byte, or a state's first value, to the end of its segment.
  Bytes dataOf(const Record& tensor) const;
  Bytes dataOfDelegate(const Record& delegate) const;
  /// Nothing for a key that neither file has.
  std::optional<NamedBytes> find(std::string_view key) const;

 private:
  ParsedFlatbuffer parsed_;
  std::vector<Bytes> segments_;
  std::map<std::string, NamedBytes, std::less<>> named_;
};

/// Fails, naming the item, when the list has none at that index.
template <typename List>
const auto& itemAt(const List& list, int64_t index, std::string_view noun) {
  require(index >= 0 && index < std::ssize(list), "{} {} does not exist", noun, index);
  return list[index];
}

}  // namespace flatlens::et
