#pragma once

#include "core/formats/containers/container.h"

namespace flatlens {

/// For a file in which no model was found. Fails with what it is and what to do, if it is one that people take for a
/// model.
void refuseMistakenFile(const Container& container);

}  // namespace flatlens
