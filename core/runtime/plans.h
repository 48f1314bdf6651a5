#pragma once

#include <map>

#include "core/runtime/machine.h"

namespace flatlens {

/// An operator's kernel, prepared for the inputs it last saw.
struct OperatorPlan {
  struct SeenInput {
    ArrayType type;
    ArrayPtr constant;  ///< null for a value that varies
  };

  const OpSpec* spec = nullptr;
  std::vector<TensorId> lastReads;  ///< tensors that no later operator needs
  std::vector<SeenInput> inputs;
  OutputTypes outputTypes;
  Evaluate evaluate;             ///< empty until prepared
  bool holdsForOneRun = false;   ///< its shapes or its kernel came from a value that varies
  std::vector<ArrayPtr> folded;  ///< the outputs, when they follow from constants alone
};

struct SubgraphPlan {
  const Subgraph* subgraph = nullptr;
  std::vector<OperatorPlan> operators;  ///< by position
  /// By tensor id: decoded constants, and what operators folded from constants.
  std::vector<ArrayPtr> constants;
};

/// What a machine derives from its model, on first use. None of it is state: dropping it changes no result.
class Plans {
 public:
  Plans(const Model& model, const RunOptions& options) : model_(model), options_(options) {}

  SubgraphPlan& operator[](SubgraphId id);

  /// The decoded constant, or null for a tensor that is none.
  ArrayPtr constant(TensorRef ref);

 private:
  SubgraphPlan makePlan(SubgraphId id) const;

  const Model& model_;
  const RunOptions& options_;
  std::map<SubgraphId, SubgraphPlan> subgraphs_;
};

}  // namespace flatlens
