// These have no shape rule: their outputs are whatever the subgraphs they call give. The machine runs them.

#include "core/ops/catalog.h"

namespace flatlens {
namespace {

const Family calls([](Catalog& ops) {
  ops.add("WHILE", Category::Control, {many("input")}, "WhileOptions",
          "Replaces its values with the body's results for as long as the condition holds.")
      .outputs({many("output")})
      .calls(Call::Loop)
      .versions({"1.15"});
  ops.add("STABLEHLO_WHILE", Category::Control, {many("input")}, "StablehloWhileOptions",
          "Replaces its values with the body's results for as long as the condition holds.")
      .outputs({many("output")})
      .calls(Call::Loop);
  ops.add("IF", Category::Control, {"condition", many("input")}, "IfOptions",
          "Calls one of two subgraphs, chosen by a boolean.")
      .outputs({many("output")})
      .calls(Call::Branch)
      .versions({"1.15"});
  ops.add("STABLEHLO_CASE", Category::Control, {"index", many("input")}, "StablehloCaseOptions",
          "Calls the branch that the index names, or the last one when it is out of range.")
      .outputs({many("output")})
      .calls(Call::Case)
      .versions({"2.17"});
  ops.add("CALL", Category::Control, {many("input")}, "CallOptions", "Calls a subgraph.")
      .outputs({many("output")})
      .calls(Call::Plain);
  ops.add("STABLEHLO_COMPOSITE", Category::Control, {many("input")}, "StableHLOCompositeOptions",
          "A named operation, computed by the subgraph that decomposes it.")
      .outputs({many("output")})
      .calls(Call::Plain)
      .versions({"2.18"});
  ops.add("CALL_ONCE", Category::Control, {}, "CallOnceOptions",
          "Calls a subgraph that sets up state, in the first invocation only.")
      .outputs({})
      .hasEffects()
      .calls(Call::Once)
      .versions({"2.5"});
  ops.add("DELEGATE", Category::Custom, {many("input")}, "",
          "Stands for operators that a runtime has handed to an accelerator.")
      .outputs({many("output")})
      .hasEffects();
});

}  // namespace

}  // namespace flatlens
