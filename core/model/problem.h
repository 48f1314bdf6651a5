#pragma once

#include <string>
#include <vector>

#include "core/model/references.h"

namespace flatlens {

/// An error keeps LiteRT from loading the model, or from computing anything meaningful with it.
enum class Severity : uint8_t { Error, Warning };

struct Problem {
  Severity severity = Severity::Error;
  std::string_view code;  ///< "buffer-too-short"; docs/guide/editing.md lists them
  EntityRef where;
  std::string message;           ///< starts with the entity that it is about
  std::vector<std::string> fix;  ///< the words of an edit that mends it, where one is obvious
  bool onlyInLiteRt = false;     ///< flatlens runs the model all the same, and TFLite Micro may
  bool isReproduced = false;     ///< the target does not refuse but computes wrongly, and a run on it shows how
};

/// "error" or "warning".
std::string_view severityName(Severity severity);

size_t countErrors(const std::vector<Problem>& problems);
/// Those of `after` that `before` does not have with the same severity, code and place.
std::vector<Problem> newProblems(const std::vector<Problem>& before, const std::vector<Problem>& after);

}  // namespace flatlens
