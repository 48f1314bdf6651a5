#pragma once

#include "app/cli/output.h"
#include "app/cli/run_arguments.h"
#include "core/tools/diff/numeric_comparison.h"

namespace flatlens::cli {

/// Compares two language models on the samples' text, or on A's answer to a prompt. Gives the fields for the JSON,
/// and the lines for people.
struct TextDiff {
  Json json;
  std::string text;
  bool isWithinLimits = true;
};
TextDiff diffOnText(const Comparison& comparison, const RunArguments& arguments, const ErrorLimits& limits);

}  // namespace flatlens::cli
