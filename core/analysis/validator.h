#pragma once

#include "core/analysis/inference.h"
#include "core/analysis/problem.h"

namespace flatlens {

struct ValidationOptions {
  Evaluator evaluator = nullptr;
  /// The file of a model that is still as it was read. Only a file can be misaligned, since every save aligns.
  Bytes file;
};

/// Errors first, then warnings, each in the model's order.
std::vector<Problem> validate(const Model& model, const ValidationOptions& options = {});

/// The scale and zero point that runtimes demand of this operator's output, if they demand any.
std::optional<Quantization> fixedOutputQuantization(std::string_view operatorType, ElementType type);

}  // namespace flatlens
