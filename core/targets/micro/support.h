#pragma once

#include <string>
#include <vector>

#include "core/model/model.h"
#include "core/model/problem.h"
#include "core/targets/target.h"

// What TFLite Micro's reference kernels can run.
namespace flatlens {

/// Errors for what it cannot load or run, and warnings for what takes more than its own kernels or default build.
/// One problem stands for all operators or tensors with the same cause, at the first of them.
std::vector<Problem> findMicroProblems(const Model& model, const Target& target);

/// C++ that registers exactly this model's operators in a MicroMutableOpResolver.
std::string microResolverSource(const Model& model);

}  // namespace flatlens
