#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/formats/registry.h"

// Files that hold models among other things.
namespace flatlens {

/// Told by the content. Any text but JSON is Bare here, since only a search finds a model in a C source.
Packaging packagingOf(const Bytes& bytes);

/// Whether it is named as a file of a format that has an identifier.
bool hasModelName(const std::string& name);
/// The same for a format without one, whose files only their names tell in a bundle.
bool isModelByNameAlone(const std::string& name);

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

/// FILE#member, taken apart. A file whose own name has a "#" goes first.
struct ModelPath {
  std::string file;
  std::string member;
};
ModelPath splitModelPath(const std::string& path);

/// Where a path from inside a model or a bundle leads. Fails when that is outside the folder, by a link too.
std::string pathWithin(const std::string& folder, const std::string& relative);

/// For a file in which no model was found. Fails with what it is and what to do, if it is one that people take for a
/// model.
void refuseMistakenFile(const Container& container);

}  // namespace flatlens
