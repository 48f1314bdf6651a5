#pragma once

#include <map>
#include <mutex>

#include "core/ops/kernel.h"
#include "core/ops/line_kernel.h"
#include "core/targets/target.h"

namespace flatlens {

/// An operator's kernel, prepared for certain inputs. It never changes.
struct PreparedOperator {
  struct SeenInput {
    ArrayType type;
    ArrayPtr constant;  ///< null for a value that varies
  };

  /// Fails when the operator cannot run.
  PreparedOperator(const OpContext& context, std::span<const ArrayPtr> values, KernelSet kernels,
                   const KernelVariant& variant, ThreadPool& threads);

  bool serves(const OpContext& context) const;
  std::vector<ArrayPtr> compute(const KernelSetup& setup, Resources& resources, ThreadPool& threads,
                                bool mayOverwriteInput = false) const;

  KernelSet kernels;
  KernelVariant variant;
  std::vector<SeenInput> inputs;
  OutputTypes outputTypes;
  Evaluate evaluate;
  const LineKernel* lineKernel = nullptr;  ///< `evaluate`, if it is one and only the first input varies
  bool holdsForOneRun = false;             ///< its shapes or its kernel came from a value that varies
  std::vector<ArrayPtr> folded;            ///< the outputs, when they follow from constants alone
};

using PreparedPtr = std::shared_ptr<const PreparedOperator>;

/// A model with all that runs derive from it: decoded constants, packed weights and tables, each made on first use.
/// Any number of machines on any threads can share one. None of it is state, so sharing changes no result.
class Program {
 public:
  /// Fails with the first thing for which the target would refuse the model.
  explicit Program(ModelPtr model, const Target& target = referenceTarget);

  /// As the target reads it.
  const ModelPtr& model() const { return model_; }
  const Target& target() const { return target_; }
  /// What the target gets wrong in this model without refusing it. Runs get it wrong in the same way.
  const std::vector<Problem>& mistakes() const { return mistakes_; }

  /// The tensor must be a constant.
  ArrayPtr constant(TensorRef ref) const;
  KernelVariant variantOf(OperatorRef ref) const;
  /// What was last prepared for the operator if that serves, or else a new preparation, which takes its place.
  PreparedPtr prepare(const OpContext& context, std::span<const ArrayPtr> values, KernelSet kernels,
                      ThreadPool& threads) const;

 private:
  struct Derived {
    std::vector<ArrayPtr> constants;     ///< by tensor id
    std::vector<PreparedPtr> operators;  ///< by operator id
    Placements placements;
  };

  Derived& derived(SubgraphId id) const;

  ModelPtr model_;
  const Target& target_;
  std::vector<Problem> mistakes_;
  mutable std::mutex mutex_;
  mutable std::map<SubgraphId, Derived> subgraphs_;
};

using ProgramPtr = std::shared_ptr<const Program>;

}  // namespace flatlens
