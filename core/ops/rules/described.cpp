#include "core/ops/families.h"

namespace flatlens {

// Operators that the schema names but LiteRT has no kernel for. They are shown and edited only.
std::vector<OpSpec> describedOps() {
  using enum Category;
  return {
      {"CONCAT_EMBEDDINGS", Lookup, "input*", "output", "ConcatEmbeddingsOptions", nullptr,
       "Joins the embeddings of several channels of features."},
      {"DELEGATE", Custom, "input*", "output*", "", nullptr,
       "Stands for operators that a runtime has handed to an accelerator.", true},
  };
}

}  // namespace flatlens
