#pragma once

#include "core/tools/export/table.h"
#include "views/export/export_formats.h"

namespace flatlens {

/// The summary of a batch as a page, with links to each model's files.
std::string indexPage(const ExportTable& summary, std::span<const ExportFormat* const> formats, bool dark);

}  // namespace flatlens
