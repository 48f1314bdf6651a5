#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace flatlens {

/// Anything wrong with a file, a model or a request. The message is written for the user and names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throwError(fmt::string_view format, fmt::format_args arguments);

/// fmt 9 has only the conversion, which fmt 12 deprecates.
template <typename Format>
fmt::string_view formatText(const Format& format) {
  if constexpr (requires { format.get(); })
    return format.get();
  else
    return format;
}

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... arguments) {
  throwError(formatText(format), fmt::make_format_args(arguments...));
}

/// The arguments are evaluated even when `holds` is true; where that costs, write `if (...) fail(...)`.
template <typename... Args>
void require(bool holds, fmt::format_string<Args...> format, Args&&... arguments) {
  if (!holds) [[unlikely]]
    throwError(formatText(format), fmt::make_format_args(arguments...));
}

/// Runs `action`, putting "`place`: " before the message of any Error it throws.
template <typename Action>
decltype(auto) within(std::string_view place, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const Error& error) {
    fail("{}: {}", place, error.what());
  }
}

}  // namespace flatlens
