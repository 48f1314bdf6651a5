#pragma once

#include <string>
#include <vector>

#include "core/model/model.h"

// What operators store and compute, from the shapes in the file.
namespace flatlens {

/// Sums stop at the largest int64_t. Constants that are shared count once in every sum.
struct Footprint {
  int64_t parameters = 0;   ///< elements of constant weights; shapes, axes and other indices are none
  int64_t weightBytes = 0;  ///< of all constants, as stored
  int64_t outputBytes = 0;  ///< of the activations written
  int64_t multiplyAccumulates = 0;
  bool hasHiddenWork = false;  ///< a compiled program or a custom operator, whose products nobody can count

  bool operator==(const Footprint&) const = default;
};

struct OperatorFootprint {
  OperatorId id;
  Footprint footprint;
};

struct GroupFootprint {
  std::string name;  ///< as in NameGroup
  std::string path;
  int depth = 0;  ///< 0 for a group that is in no other
  int operatorCount = 0;
  Footprint footprint;  ///< with its descendants
};

struct SubgraphFootprint {
  SubgraphId id;
  Footprint total;
  std::vector<OperatorFootprint> operators;  ///< in the order of execution
  std::vector<GroupFootprint> groups;        ///< the graph's groups, each followed by its descendants
};

struct ModelFootprint {
  Footprint total;  ///< every operator once, however often a loop runs it
  std::vector<SubgraphFootprint> subgraphs;
};

/// `Totals` leaves the lists of operators and of groups empty.
enum class FitDetail : uint8_t { Everything, Totals };

/// Never fails: what a broken model lacks counts as nothing.
ModelFootprint measureFootprint(const Model& model, FitDetail detail = FitDetail::Everything);

}  // namespace flatlens
