#pragma once

#include "views/export/export_job.h"

// The graph as files. docs/guide/export.md describes each.
namespace flatlens {

ExportedFiles svgFiles(ExportJob& job);
ExportedFiles pngFiles(ExportJob& job);
ExportedFiles pdfFile(ExportJob& job);
ExportedFiles dotFile(ExportJob& job);
ExportedFiles layoutFile(ExportJob& job);

}  // namespace flatlens
