#pragma once

#include "core/model/real_values.h"
#include "core/tools/diff/change.h"
#include "core/tools/diff/matching.h"
#include "core/tools/diff/properties.h"

namespace flatlens {

/// One of the two models, as reports name it.
struct ComparedModel {
  ModelPtr model;
  std::string name;
  Bytes file;  ///< empty for a model with unsaved edits
};

/// Named by its path.
ComparedModel openComparedModel(const std::string& path);

struct ModelTotals {
  int64_t operators = 0;
  int64_t weightBytes = 0;                     ///< a buffer that tensors share counts once
  std::optional<int64_t> multiplyAccumulates;  ///< nothing where shapes need not be declared
};

/// Whether the same picture may be NCHW in one and NHWC in the other.
bool mixesLayouts(const Model& a, const Model& b);

/// What differs between two models, short of running them.
struct Comparison {
  /// Unless both have the same delegates, each delegate's nodes take the place of its call.
  Comparison(Both<ComparedModel> compared, const Progress& progress = {});

  const Model& model(Side side) const { return *sides[side].model; }
  /// Of the entity that the change is about.
  std::string title(const Change& change) const;

  Both<ComparedModel> sides;
  Matching matching;
  std::vector<Change> changes;  ///< subgraph by subgraph in B's order of execution, then those of the whole model
  Both<ModelTotals> totals;
  int64_t matchedOperators = 0;
  std::string quantization;  ///< "quantized to int8", where one model is that of the other
  bool reordered = false;    ///< operators run in another order; that is a change only where it can alter a value
};

using ComparisonPtr = std::shared_ptr<const Comparison>;

/// The properties of two entities side by side, with an operator's operands; of the models when both are empty.
std::vector<PropertyPair> pairedProperties(const Comparison& comparison, const Both<EntityRef>& entities);

/// Two constants as real values, element for element. Nothing when either is no constant or cannot be read, or their
/// shapes do not correspond.
std::optional<Both<RealValues>> pairedWeights(Both<const Model*> models, Both<TensorRef> tensors);

}  // namespace flatlens
