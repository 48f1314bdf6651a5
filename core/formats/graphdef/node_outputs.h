#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/formats/graphdef/messages.h"
#include "core/model/model.h"
#include "core/tensor/element_type.h"

namespace flatlens::tf {

/// Consecutive outputs of a node under one name, by which functions refer to them.
struct OutputGroup {
  std::string name;  ///< empty when it is not known
  int64_t count = 1;
  std::vector<ElementType> types;  ///< one for each output, or one for all
};

/// Tells the outputs of nodes, which a GraphDef leaves to the definitions of their types.
class NodeOutputs {
 public:
  /// A SavedModel defines the types it uses, and any graph its functions. A table covers the common types.
  explicit NodeOutputs(const MetaGraph& graph);

  /// For an unfamiliar type, one output.
  std::vector<OutputGroup> of(const Node& node) const;

 private:
  std::unordered_map<std::string_view, const Interface*> defined_;
};

/// A GraphDef marks neither inputs nor outputs. The inputs are taken to be its Placeholders and _Arg nodes. The outputs
/// are what its _Retval nodes read, or else the results that nothing reads, without those of training and saving.
void suggestEnds(Subgraph& graph);

}  // namespace flatlens::tf
