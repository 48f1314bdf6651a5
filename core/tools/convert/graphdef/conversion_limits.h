#pragma once

#include "core/base/error.h"
#include "core/base/limits.h"

namespace flatlens {

/// Ends a conversion at once, where any other failure only marks its node.
class PastConversionLimit : public Error {
 public:
  using Error::Error;
};

}  // namespace flatlens
