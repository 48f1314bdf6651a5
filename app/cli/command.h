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

  bool isPositional() const { return !names.starts_with('-'); }
  bool takesValue() const { return !std::holds_alternative<bool*>(target); }
  bool isList() const { return std::holds_alternative<std::vector<std::string>*>(target); }
};

inline std::vector<Argument> operator+(std::vector<Argument> first, const std::vector<Argument>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class LazyGraphics;

struct Command {
  std::string name;
  std::string summary;
  std::vector<Argument> arguments;
  /// Owns what the arguments point at. An Error that it throws is printed, and is Trouble.
  std::function<ExitStatus()> run;
  std::string footer;
  std::string example;  ///< a whole command line
};

Command infoCommand();
Command runCommand(LazyGraphics& graphics);
Command evalCommand();
Command quantizeCommand();
Command generateCommand();
Command packCommand();
Command checkCommand();
Command debugCommand();
Command editCommand();
Command exportCommand(LazyGraphics& graphics);
Command diffCommand(LazyGraphics& graphics);
Command gitDiffCommand();
Command convertCommand();
Command unpackCommand();
/// These are written from the commands themselves, so that neither can miss a flag. They read them when they run.
Command manCommand(const std::vector<Command>& commands);
Command completionCommand(const std::vector<Command>& commands);

}  // namespace flatlens::cli
