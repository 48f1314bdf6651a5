#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/progress.h"

namespace flatlens {

/// A large file is mapped, so what is made from it counts only after a check of mapped_files.h.
Bytes readFile(const std::string& path);
/// For a look at a file that is about to be written. It does not become an input.
std::optional<Bytes> readIfPresent(const std::string& path);

/// UTF-8 text with "\n" line ends, from a file in UTF-8 or in the encoding that its byte-order mark names.
std::string decodeText(const Bytes& bytes);

/// While it lives, nothing is written over these files, by any of their names.
class InputFiles {
 public:
  explicit InputFiles(const std::vector<std::string>& paths);
  InputFiles(const InputFiles&) = delete;
  ~InputFiles();
};

/// For a process that runs one command: standard input and all that `readFile` reads are its input files.
void treatReadFilesAsInputs(bool enabled);

/// Tells flatlens's own earlier output from a stranger's file.
struct OutputKind {
  std::string name;  ///< noted in an extended attribute of the file, unless it is empty
  std::function<bool(const Bytes& present)> recognizes;  ///< for a file without that note; may be null
};

struct FileContent {
  std::string path;
  std::span<const Bytes> pieces;
  /// Where flatlens chose the name, it replaces only an empty file, an equal one or one of this kind.
  std::optional<OutputKind> kind;
  bool isUpdate = false;  ///< it is the next version of the file that is there, which may therefore be an input
};

/// The one rule on what may be written over. Every write goes by it.
void requireReplaceable(const FileContent& file);

/// A temporary file that takes the place of `target.path` on `commit`. Until then, an existing file stays as it was.
class StagedFile {
 public:
  explicit StagedFile(const FileContent& target);
  StagedFile(const StagedFile&) = delete;
  ~StagedFile();

  void write(std::string_view content);
  void commit();

 private:
  void check(bool done) const;

  std::string name_, kind_, place_, temporary_;
  int descriptor_ = -1;
};

/// For a few files that belong together: none is replaced until all are written.
void writeFiles(std::span<const FileContent> files, const Progress& progress = {});
/// Writes the pieces one after the other, atomically.
void writeFile(const std::string& path, std::span<const Bytes> pieces, const Progress& progress = {});
void writeFile(const std::string& path, const Bytes& content);

}  // namespace flatlens
