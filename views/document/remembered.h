#pragma once

#include "views/document/document.h"

namespace flatlens {

/// What the user chose for a model, by its file's path, so that it also holds for the next export to that place.
enum class Choice : uint8_t { Samples, Target };

/// Empty when there is none. A model without a file has it for as long as it is open.
QString rememberedChoice(const Document& document, Choice choice);
QString rememberedChoice(const QString& modelPath, Choice choice);
void rememberChoice(Document& document, Choice choice, const QString& value);

}  // namespace flatlens
