#pragma once

#include <string>
#include <vector>

#include "core/schema/record.h"

namespace flatlens {

struct ParsedFlatbuffer {
  Record root;                              ///< its strings and lists are slices of the input
  uint64_t end = 0;                         ///< past the highest byte reached; nothing else records where it ends
  std::vector<std::string> unknownContent;  ///< slots and union members that the schema lacks
};

/// Reads any flatbuffer that the schema declares, checking every offset. A failure names the path to the damage,
/// such as "subgraphs[0].tensors[3].shape".
ParsedFlatbuffer parseFlatbuffer(const Bytes& bytes, const TableType& rootType);

/// Writes exactly the fields that the records hold. `identifier` has four letters, or is null.
/// Fails when the result would pass the 2 GiB that a flatbuffer can hold.
Bytes buildFlatbuffer(const Record& root, const char* identifier);

}  // namespace flatlens
