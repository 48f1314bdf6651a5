#pragma once

#include "core/rewrite/graph_writer.h"

// Computing an operator before any run.
namespace flatlens {

/// The operator's outputs, if all that they depend on is known. Fails where its kernel does.
std::vector<ArrayPtr> foldedOutputs(const Model& model, OperatorRef ref, bool shapesAreFixed, bool mayGrow);
/// Makes its outputs constants, if it can be computed and they take little more room than its inputs.
bool foldOperator(GraphWriter& writer, OperatorId id, bool shapesAreFixed);

}  // namespace flatlens
