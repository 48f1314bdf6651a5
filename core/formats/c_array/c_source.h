#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/bytes.h"

// Models kept as arrays in C and C++ sources.
namespace flatlens {

struct ModelArray {
  std::string name;
  Bytes content;
};

/// The arrays that start like a model. Fails when such an array is broken.
std::vector<ModelArray> modelArraysIn(const Bytes& source);

bool isHeaderName(const std::string& path);

/// The first header that the source includes and that names the array, or else the one of its stem that ends in ".h".
std::string headerOfArray(const std::string& path, const Bytes& source, std::string_view array);
/// Makes the source include `header` in place of `former`.
void renameInclude(std::string& source, const std::string& former, const std::string& header);

struct CSourceFiles {
  std::string source;
  std::optional<std::string> header;
};

/// A source file and its header, or everything in one file when `path` is itself a header.
CSourceFiles newCSource(const std::string& path, const Bytes& model);

/// Replaces the content of one array, aligns it, and corrects its length in both files. All else stays.
CSourceFiles withArrayReplaced(const std::string& path, const Bytes& source, const std::optional<Bytes>& header,
                               const std::string& name, const Bytes& model);

}  // namespace flatlens
