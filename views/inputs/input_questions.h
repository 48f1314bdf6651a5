#pragma once

#include "core/samples/question.h"
#include "core/samples/value_file.h"

class QWidget;

namespace flatlens {

/// Settles a pixel range or a sample rate in `options`, by asking unless the model in `file` has a remembered range.
/// False when the user cancels.
bool settleQuestion(QWidget* parent, const Question& question, const Bytes& file, ValueFileOptions& options);

/// Where `options` have no range yet.
void applyRememberedRange(const Bytes& file, ValueFileOptions& options);

/// Nothing forgets it. A model is known by its content, so another one at the same path is asked about anew.
void rememberPixelRange(const Bytes& file, const std::optional<Normalization>& range);

}  // namespace flatlens
