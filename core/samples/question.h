#pragma once

#include "core/base/error.h"

namespace flatlens {

/// Something about an input that neither the file nor the model states. It is no Error, so that it passes `within` on
/// its way to a caller that can ask the user.
struct Question : std::runtime_error {
  enum class Topic : uint8_t { PixelRange, SampleRate, StoredScale };

  Question(Topic about, const std::string& unknown) : std::runtime_error(unknown), topic(about) {}

  /// Throws this if the caller can ask, and else an Error that names the flags that answer it.
  [[noreturn]] void raise(bool canAsk) const {
    constexpr std::string_view flags[] = {
        "give --std 255 for 0 to 1, --mean 127.5 --std 127.5 for -1 to 1, or --std 1 for 0 to 255",
        "if it does, give their rate with --sample-rate",
        "give real values (text, floats in .npy, or --mean and --std for pictures and random values), or "
        "--trust-input-scale"};
    if (canAsk) throw Question(*this);
    fail("{}; {}", what(), flags[static_cast<int>(topic)]);
  }

  Topic topic;
};

}  // namespace flatlens
