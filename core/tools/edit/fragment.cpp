#include "core/tools/edit/fragment.h"

#include "core/formats/model_file.h"
#include "core/model/references.h"

namespace flatlens {

Edit extractionOf(SubgraphId subgraph, const std::set<OperatorId>& operators) {
  Edit edit{{"extract"}};
  for (const OperatorId id : operators)
    edit.words.insert(edit.words.end(), {"--op", referenceText(OperatorRef{subgraph, id})});
  return edit;
}

Bytes copyOperators(const Model& model, SubgraphId subgraph, const std::set<OperatorId>& operators) {
  Model bare = model;
  bare.signatures.clear();
  bare.metadata.clear();
  bare.metadataBuffers.clear();
  bare.appendix = {};
  Edit edit = extractionOf(subgraph, operators);
  edit.words.emplace_back("--without-state");
  return selfContainedBytes(*applyEdit(bare, edit));
}

}  // namespace flatlens
