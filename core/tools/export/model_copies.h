#pragma once

#include "core/tools/edit/edit.h"
#include "core/tools/export/exported_files.h"
#include "core/tools/export/subject.h"

// The model itself. It takes in its external weights, since the model would choose where those are written.
namespace flatlens {

ExportedFiles flatbufferCopy(const ExportSubject& subject, const Format* format);
/// A source and its header. The array is named after `stem`, the path that they will get.
ExportedFiles cSourceCopy(const ExportSubject& subject, const std::string& stem);

/// The edited model as a save would number it. One that cannot be written is converted first. Fails when an edit is
/// refused, or, unless `force` is set, causes an error.
ModelFile withScriptApplied(const ModelFile& file, std::span<const Edit> script, bool force);

}  // namespace flatlens
