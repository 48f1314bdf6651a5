#pragma once

#include "core/tools/export/subject.h"

namespace flatlens {

enum class WeightValues : uint8_t {
  Stored,
  Real,  ///< quantized and half-precision constants become FLOAT32
};

/// Every constant, dense and unpacked. One that cannot be decoded is kept as its bytes, with a notice.
Bytes weightsNpz(ExportSubject& subject, WeightValues values);

}  // namespace flatlens
