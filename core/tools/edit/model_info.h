#pragma once

#include "core/tools/edit/surgery.h"

// Metadata entries, and above all TFLITE_METADATA, which describes the model and its inputs and outputs.
namespace flatlens {

inline constexpr std::string_view modelInfoName = "TFLITE_METADATA";

/// Adds the entry, or gives it new content.
void setMetadata(Model& model, std::string_view name, Bytes content);
void removeMetadata(Model& model, std::string_view name);

/// An empty description when the model has none. Fails when it is damaged.
Record readModelInfo(const Model& model);
/// Fails when the one in the model has content newer than flatlens, which would be lost.
void writeModelInfo(Model& model, const Record& info);

/// The TensorMetadata of an input or output of the main subgraph; a null record when there is none.
Record readPortInfo(const Model& model, TensorRef port);
/// Fails for any other tensor.
void writePortInfo(Model& model, TensorRef port, Record portInfo);

/// Removes the packed files that only former outputs mention. Without metadata, labels go when all outputs do.
void dropFilesOfFormerOutputs(Editing& editing);

/// TFLITE_METADATA describes inputs and outputs by position, so its lists must move as they do.
void followPortsInModelInfo(Editing& editing);

}  // namespace flatlens
