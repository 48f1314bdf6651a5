#include "core/ops/families.h"

namespace flatlens {

// Circle's own operators, and those that the schema names but LiteRT has no kernel for. They are shown and edited only.
std::vector<OpSpec> describedOps() {
  using enum Category;
  return {
      {"INSTANCE_NORM", Normalization, "input gamma beta", "output", "InstanceNormOptions", nullptr,
       "Normalizes each channel of each image by its own mean and variance."},
      {"RMS_NORM", Normalization, "input gamma beta?", "output", "RmsNormOptions", nullptr,
       "Divides by the root mean square over the last axis, then scales."},
      {"ROPE", Math, "input sin_table cos_table", "output", "RoPEOptions", nullptr,
       "Rotates pairs of features by angles that encode their position."},
      {"ATTENTION", Layer, "input*", "output*", "AttentionOptions", nullptr,
       "A transformer's attention block as one operator.", true},
      {"GRU", Recurrent, "input hidden_weights hidden_bias? input_weights input_bias? state", "output", "GRUOptions",
       nullptr, "A gated recurrent unit over a sequence."},
      {"BCQ_FULLY_CONNECTED", Layer, "input weight_scales weight_bits bias? weight_clusters", "output",
       "BCQFullyConnectedOptions", nullptr, "A fully connected layer whose weights are sums of scaled binary codes."},
      {"BCQ_GATHER", Lookup, "scales bits indices clusters", "output", "BCQGatherOptions", nullptr,
       "Picks slices of a table that is stored as sums of scaled binary codes."},
      {"RUN_MODEL", Control, "input*", "output*", "RunModelOptions", nullptr, "Runs a model in another file.", true},
      {"CONCAT_EMBEDDINGS", Lookup, "input*", "output", "ConcatEmbeddingsOptions", nullptr,
       "Joins the embeddings of several channels of features."},
      {"DELEGATE", Custom, "input*", "output*", "", nullptr,
       "Stands for operators that a runtime has handed to an accelerator.", true},
  };
}

}  // namespace flatlens
