#pragma once

#include <span>
#include <string_view>

#include "core/model/model.h"
#include "core/model/problem.h"
#include "core/ops/kernel_variant.h"

namespace flatlens {

enum class Runtime : uint8_t { Reference, Micro, LiteRt };
enum class Processor : uint8_t { X64, Arm64, CortexM };

/// Who computes an operator, and how.
struct Placement {
  KernelVariant variant;
  bool isDelegated = false;          ///< to the target's faster library
  std::string_view whyNotDelegated;  ///< "it has no kernel for this operator"
};

/// By operator id.
using Placements = std::vector<Placement>;

/// A runtime as it is built for one kind of processor. Its facts are in its folder beside this file.
struct Target {
  std::string_view name;  ///< "micro-host"
  std::string_view title;
  Runtime runtime = Runtime::Reference;
  Processor processor = Processor::X64;
  std::string_view delegate;  ///< the library that takes over some operators from the runtime's own kernels

  /// The model with the same ids as the runtime reads it, which differs where it decodes or overlooks something.
  ModelPtr view(const ModelPtr& model) const;
  Placements place(const Model& model, SubgraphId subgraph) const;
  /// What it refuses or computes wrongly, beyond what is wrong with the model anywhere.
  std::vector<Problem> findProblems(const Model& model) const;
};

/// TensorFlow Lite 2.19.1's reference kernels.
extern const Target referenceTarget;
/// The one whose arena is meant where none is named.
extern const Target microTarget;

std::span<const Target* const> allTargets();
/// Fails with the list of names.
const Target& findTarget(std::string_view name);

}  // namespace flatlens
