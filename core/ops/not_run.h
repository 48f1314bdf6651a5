#pragma once

#include <string_view>

namespace flatlens {

/// The form of an entry that lacks a kernel for a reason of its own, which `whyNotRun` then gives.
struct NotRun {
  std::string_view reason;
};

}  // namespace flatlens
