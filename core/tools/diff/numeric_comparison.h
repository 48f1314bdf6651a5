#pragma once

#include "core/runtime/machine.h"
#include "core/tools/diff/error_stats.h"
#include "core/tools/diff/paired_inputs.h"
#include "core/tools/quantize/blame.h"

namespace flatlens {

/// A tensor that B takes or computes, against the one that stands in its place in A.
struct TensorError {
  Both<TensorRef> tensors;
  OperatorId producer;  ///< in B; "none" for an input
  bool isOutput = false;
  /// With each model run by itself.
  ErrorStats accumulated;
  /// With B's operator fed A's values, rounded to B's types, and A's operator fed the same. Its count is zero for
  /// inputs, DEQUANTIZE, variables and calls.
  ErrorStats local;
  /// Of the first sample, if they were asked for.
  Both<ArrayPtr> values;

  OperatorRef op() const { return {tensors[SideB].subgraph, producer}; }
  /// The operator of B, or else the input.
  EntityRef subject() const { return producer ? EntityRef(op()) : EntityRef(tensors[SideB]); }
};

struct TopAgreement {
  Both<TensorRef> outputs;
  int64_t agreeing = 0;  ///< samples
};

/// What outputs must meet.
struct ErrorLimits {
  std::optional<double> leastSqnr;
  std::optional<double> largestError;

  bool isSet() const { return leastSqnr || largestError; }
  bool allow(const ErrorStats& stats) const;
};

struct NumericOptions {
  RunOptions run;
  ErrorLimits limits;
  bool keepValues = false;
  const Target* targetOfB = nullptr;  ///< if it is not that of `run`
};

struct NumericComparison {
  Both<const Target*> targets{&referenceTarget, &referenceTarget};
  int64_t samples = 0;
  /// In B's order of execution. A subgraph that runs many times counts with its last call.
  std::vector<TensorError> tensors;
  /// Into `tensors`: for each operator with a local error, its worst output; the worst first.
  std::vector<size_t> ranking;
  /// Into `tensors`: the first that is past the limits, or without limits past what rounding explains.
  std::optional<size_t> firstDivergence;
  std::vector<TopAgreement> agreements;  ///< for outputs that look like the scores of classes
  std::vector<Blame> blame;              ///< of B's tensors, where it is quantized in another way than A
  size_t rescaledTensors = 0;            ///< of A, whose values were given the factors that B's channels have
  int64_t uncomparedOutputs = 0;         ///< without a partner, or of another shape
  /// Whether all outputs were compared and meet the limits; nothing without limits.
  std::optional<bool> withinLimits;
  std::vector<std::string> notes;  ///< on the inputs of the first sample
};

/// Runs both models on every sample, each from their initial state. Fails when either cannot be run.
NumericComparison compareNumbers(const Comparison& comparison, const PairedInputs& inputs,
                                 const NumericOptions& options, const Progress& progress = {});

}  // namespace flatlens
