#pragma once

#include "core/base/bytes.h"

namespace flatlens {

std::string base64(const Bytes& content);

}  // namespace flatlens
