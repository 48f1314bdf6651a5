#pragma once

#include "core/base/files.h"
#include "core/tools/export/exported_files.h"

namespace flatlens {

/// Knows an earlier export of that format also after it was copied or checked out, which loses the note on it.
/// `file` must outlive the result.
OutputKind kindOfExport(const std::string& stem, const ExportedFile& file);

}  // namespace flatlens
