#pragma once

#include <functional>
#include <span>
#include <string>

#include "core/base/bytes.h"
#include "core/base/progress.h"

// Paths are UTF-8 throughout core.
namespace flatlens {

Bytes readFile(const std::string& path);

/// Visits the bytes a few megabytes at a time. Pages of a mapped file are handed back after their turn, so that going
/// through gigabytes takes no memory.
void forEachChunk(const Bytes& bytes, const std::function<void(std::string_view chunk)>& visit);

/// UTF-8 text with "\n" line ends, from a file in UTF-8 or in the encoding that its byte-order mark names.
std::string decodeText(const Bytes& bytes);

struct FileContent {
  std::string path;
  std::span<const Bytes> pieces;
};

/// For a few files that belong together: none is replaced until all are written.
void writeFiles(std::span<const FileContent> files, const Progress& progress = {});
/// Writes the pieces one after the other, atomically: on any failure an existing file stays as it was.
void writeFile(const std::string& path, std::span<const Bytes> pieces, const Progress& progress = {});
void writeFile(const std::string& path, const Bytes& content);

}  // namespace flatlens
