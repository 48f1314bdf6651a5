#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

namespace flatlens::cli {

using Json = nlohmann::ordered_json;
using Rows = std::vector<std::vector<std::string>>;

/// One line on standard output. Bytes that are not UTF-8 become U+FFFD.
void printJson(const Json& json);

/// "flatlens: message" on standard error.
void printMessage(std::string_view message);

/// Rows on standard output, indented, with aligned columns.
void printTable(const Rows& rows);
/// The same under a title. Nothing without rows.
void printSection(std::string_view title, const Rows& rows);

}  // namespace flatlens::cli
