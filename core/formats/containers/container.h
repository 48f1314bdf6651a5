#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/bytes.h"

// Files that hold models among other things.
namespace flatlens {

enum class Packaging : uint8_t { Bare, CSource, Zip, LiteRtLm, Json };

/// Told by the content. Any text but JSON is Bare here, since only a search finds a model in a C source.
Packaging packagingOf(const Bytes& bytes);
/// What a file of that name should be; Bare for an extension that says nothing.
Packaging packagingForName(const std::string& path);
/// In lower case, with its dot.
std::string extensionOf(const std::string& path);

/// Ends in .tflite or .circle.
bool hasModelName(const std::string& name);
/// A GraphDef has no signature, so in a bundle its name tells.
bool hasGraphName(const std::string& name);

struct Member {
  std::string name;  ///< "inner.task/model.tflite" in a bundle within a bundle
  uint64_t size = 0;
  bool isModel = false;
  std::function<Bytes()> read;
};

struct Container {
  Packaging packaging = Packaging::Bare;
  Bytes bytes;
  std::vector<Member> members;  ///< none for Bare and Json

  bool hasMembers() const { return packaging != Packaging::Bare && packaging != Packaging::Json; }
  std::vector<std::string> modelNames() const;
  const Member* find(std::string_view name) const;
  /// The model of that name, or the only one for an empty name. Fails with the choices.
  const Member& model(std::string_view name) const;
};

/// The name counts only where the content has no signature.
Container readContainer(const Bytes& bytes, const std::string& name = {});

/// The zip archive as consecutive pieces, with new content for a member at any depth.
std::vector<Bytes> withMemberReplaced(const Bytes& archive, std::string_view name, const std::vector<Bytes>& content);

/// FILE#member, taken apart. A file whose own name has a "#" goes first.
struct ModelPath {
  std::string file;
  std::string member;
};
ModelPath splitModelPath(const std::string& path);

/// Where a path from inside a model or a bundle leads. Fails when that is outside the folder, by a link too.
std::string pathWithin(const std::string& folder, const std::string& relative);

}  // namespace flatlens
