#pragma once

#include "core/rewrite/graph_writer.h"

namespace flatlens {

/// Which operators a rewrite may change.
using OperatorScope = std::function<bool(const Model&, OperatorRef)>;

/// One way to compute the same with other operators. Each is also an edit.
struct Rewrite {
  enum class Reach : uint8_t {
    Everywhere,  ///< as an edit without --op, it changes all that it can
    WhereRefused,
  };

  std::string_view name;
  std::string_view help;
  /// Gives the number of places changed.
  int (*apply)(Model&, const OperatorScope&);
  Reach reach = Reach::Everywhere;
  bool isExact = false;  ///< it never changes a bit
};

/// In the order in which `adapt` tries them: those that cost least first.
std::span<const Rewrite> allRewrites();
const Rewrite& findRewrite(std::string_view name);

/// Declares the shapes that the inputs' sizes in the file lead to, and computes what follows from those.
int fixShapes(Model& model);
int replaceTensorLists(Model& model);
int makeSigned(Model& model);

// These are Replacements.
bool inlineCall(GraphWriter& writer, OperatorId id, const Operator& op);
bool unrollLoop(GraphWriter& writer, OperatorId id, const Operator& op);
bool replaceFlexFunction(GraphWriter& writer, OperatorId id, const Operator& op);
bool expandFunction(GraphWriter& writer, OperatorId id, const Operator& op);
bool expandMovement(GraphWriter& writer, OperatorId id, const Operator& op);
bool expandLayer(GraphWriter& writer, OperatorId id, const Operator& op);
bool expandPostProcess(GraphWriter& writer, OperatorId id, const Operator& op);
bool mergeAxes(GraphWriter& writer, OperatorId id, const Operator& op);
bool computeInFloat(GraphWriter& writer, OperatorId id, const Operator& op);
bool useOneScale(GraphWriter& writer, OperatorId id, const Operator& op);

/// Nothing where they depend on a value that only a run gives. Fails where the operator refuses its inputs' shapes.
std::optional<OutputTypes> outputsFromConstants(const Model& model, OperatorRef ref);
/// Whether its operands are numbers with at most one scale, and have their declared shapes in every run.
bool hasSettledShapes(const GraphWriter& writer, OperatorId id);
/// Gives a layer's constant weights symmetric INT8 values with those scales, and its bias the scales that follow.
void rescaleLayer(GraphWriter& writer, Operator& layer, const std::vector<float>& scales);

}  // namespace flatlens
