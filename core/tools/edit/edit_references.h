#pragma once

#include <string>

#include "core/model/entity.h"
#include "core/model/model.h"

// How edits name entities. Beyond core/model/references.h: `last` and `last-2` count back from the newest entity in
// place of any index, `producer:TENSOR` is the operator that writes a tensor, and a subgraph is `sg:2`, `2` or a name.
namespace flatlens {

TensorRef findTensor(const Model& model, std::string_view text);
OperatorRef findOperator(const Model& model, std::string_view text);
SubgraphId findSubgraph(const Model& model, std::string_view text);

/// Names entities of `model` in a way that holds when the same edits are made to `opened` anew. Their ids would not,
/// since the ids of undone edits are skipped.
std::vector<std::string> portableReferences(const Model& model, const Model& opened,
                                            const std::vector<EntityRef>& entities);

}  // namespace flatlens
