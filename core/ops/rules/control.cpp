#include "core/ops/families.h"

namespace flatlens {

// These have no shape rule: their outputs are whatever the subgraphs they call give. The machine runs them.
std::vector<OpSpec> controlOps() {
  constexpr Category control = Category::Control;
  return {
      {"WHILE", control, "input*", "output*", "WhileOptions", nullptr,
       "Replaces its values with the body's results for as long as the condition holds."},
      {"STABLEHLO_WHILE", control, "input*", "output*", "StablehloWhileOptions", nullptr,
       "Replaces its values with the body's results for as long as the condition holds."},
      {"IF", control, "condition input*", "output*", "IfOptions", nullptr,
       "Calls one of two subgraphs, chosen by a boolean."},
      {"STABLEHLO_CASE", control, "index input*", "output*", "StablehloCaseOptions", nullptr,
       "Calls the branch that the index names, or the last one when it is out of range."},
      {"CALL", control, "input*", "output*", "CallOptions", nullptr, "Calls a subgraph."},
      {"STABLEHLO_COMPOSITE", control, "input*", "output*", "StableHLOCompositeOptions", nullptr,
       "A named operation, computed by the subgraph that decomposes it."},
      {"CALL_ONCE", control, "", "", "CallOnceOptions", nullptr,
       "Calls a subgraph that sets up state, in the first invocation only.", true},
  };
}

}  // namespace flatlens
