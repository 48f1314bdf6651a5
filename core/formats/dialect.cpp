#include "core/formats/dialect.h"

#include <array>

namespace flatlens {
namespace {

Dialect makeDialect(Format format, const char* identifier, int schemaVersion) {
  const auto table = [&](std::string_view name) -> const TableType& {
    return tableType(fmt::format("{}.{}", formatName(format), name));
  };
  return {format,
          identifier,
          schemaVersion,
          table("Model"),
          table("SubGraph"),
          table("Tensor"),
          table("QuantizationParameters")};
}

}  // namespace

std::span<const Dialect> dialects() {
  static const std::array all{makeDialect(Format::TfLite, "TFL3", 3), makeDialect(Format::Circle, "CIR0", 0)};
  return all;
}

const Dialect& dialectOf(Format format) {
  const auto found = std::ranges::find(dialects(), format, &Dialect::format);
  require(found != dialects().end(), "a {} cannot be saved as it is; convert it first", formatName(format));
  return *found;
}

int32_t builtinCodeOf(const Record& code, Format format) {
  const auto old = static_cast<int32_t>(code.integer("deprecated_builtin_code"));
  const auto current = static_cast<int32_t>(code.integer("builtin_code"));
  // Circle's own operators are negative, so taking the larger number would turn them into ADD.
  if (format == Format::Circle) return old == 127 ? current : old;
  return std::max(old, current);
}

}  // namespace flatlens
