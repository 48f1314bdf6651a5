#pragma once

#include "core/formats/dialect.h"

namespace flatlens {

Model readModel(const Bytes& file, const Dialect& dialect);

}  // namespace flatlens
