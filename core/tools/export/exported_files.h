#pragma once

#include <string>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/files.h"
#include "core/base/progress.h"

namespace flatlens {

struct ExportedFile {
  std::string suffix;  ///< follows the stem: ".svg", ".subgraph2.svg". It never holds a model's text
  std::vector<Bytes> pieces;
};

/// A format's main file comes first.
using ExportedFiles = std::vector<ExportedFile>;

ExportedFile exportedText(std::string suffix, std::string text);

/// Makes the folder, and writes from the last file to the first, so that a main file shows that the others are
/// there. After a failure, those that were not there before are removed. Nothing is written if a file is in the
/// way that no export made, unless the user named that one.
void writeExportedFiles(const std::string& stem, const ExportedFiles& files, const Progress& progress = {},
                        bool userNamedFirst = false);

/// Knows an earlier export of that format also after it was copied or checked out, which loses the note on it.
/// `file` must outlive the result.
OutputKind kindOfExport(const std::string& stem, const ExportedFile& file);

}  // namespace flatlens
