#pragma once

#include <span>
#include <string>

#include "core/model/format.h"

// Every kind of file that flatlens opens: the formats of models, and what wraps them.
namespace flatlens {

std::span<const Format* const> allFormats();

/// These give null where no format claims it.
const Format* formatByIdentifier(std::string_view content);
const Format* formatByName(const std::string& path);
/// Another format that can be written and has the same dialect.
const Format* siblingOf(const Format* format);

enum class Packaging : uint8_t { Bare, CSource, Zip, LiteRtLm, Json };

struct Wrapper {
  Packaging packaging;
  std::string_view title;
  std::vector<std::string_view> extensions, rareExtensions;  ///< as a Format has them

  /// Such a file can be made anew for a model, but one that is found seldom holds any.
  bool isText() const { return packaging == Packaging::CSource || packaging == Packaging::Json; }
};

std::span<const Wrapper> allWrappers();

/// What a file of that name should be; Bare for an extension that says nothing.
Packaging packagingForName(const std::string& path);
/// In lower case, with its dot.
std::string extensionOf(const std::string& path);

enum class FileUse : uint8_t { Open, Search, Convert };
/// Those of the files that are offered for opening, that a search of folders takes, or that a conversion makes.
std::vector<std::string_view> extensionsFor(FileUse use);

}  // namespace flatlens
