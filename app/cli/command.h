#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace flatlens::cli {

enum class ExitStatus : uint8_t { Fine = 0, Finding = 1, Trouble = 2 };

/// A flag, an option or a positional argument. Commands describe them as data, so that only one file pays for
/// compiling the parser.
struct Argument {
  using Target = std::variant<bool*, int64_t*, std::optional<int64_t>*, std::optional<double>*, std::string*,
                              std::vector<std::string>*>;

  std::string names;  ///< "-o,--output", or "MODEL" for a positional one
  Target target;      ///< a list takes one value each time its option is given
  std::string valueName;
  std::string help;
  bool required = false;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Argument> arguments;
  /// Owns what the arguments point at. An Error that it throws is printed, and is Trouble.
  std::function<ExitStatus()> run;
  std::string footer;
};

Command infoCommand();
Command runCommand();
Command checkCommand();
Command debugCommand();
Command editCommand();
Command exportCommand();
Command diffCommand();
Command gitDiffCommand();
Command convertCommand();
Command unpackCommand();

}  // namespace flatlens::cli
