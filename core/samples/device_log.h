#pragma once

#include "core/samples/tensor_dump.h"

namespace flatlens {

/// The tensors in what a board printed. A name and a colon or an equals sign begin one, and lines of numbers continue
/// it, in decimal or hex. Timestamps, tags and other lines are passed over. An element that comes again begins the
/// next invocation. Without any name, the numbers are those of the only output.
TensorDump parseDeviceLog(std::string_view text, const Model& model);

}  // namespace flatlens
