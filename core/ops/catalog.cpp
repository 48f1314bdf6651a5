#include <algorithm>

#include "core/ops/families.h"

namespace flatlens {

const std::vector<OpSpec>& allOpSpecs() {
  static const std::vector<OpSpec> all = [] {
    std::vector<OpSpec> specs;
    for (const auto family : {
             activationOps,
             blockOps,
             circleOps,
             constructOps,
             controlOps,
             customOps,
             describedOps,
             elementwiseOps,
             imageOps,
             indexOps,
             layerOps,
             lookupOps,
             randomOps,
             recurrentOps,
             reduceOps,
             shapeOps,
             stablehloOps,
             stateOps,
         })
      std::ranges::copy(family(), std::back_inserter(specs));
    std::ranges::sort(specs, {}, &OpSpec::type);
    return specs;
  }();
  return all;
}

const OpSpec* findOpSpec(std::string_view type) {
  const std::vector<OpSpec>& all = allOpSpecs();
  const auto found = std::ranges::lower_bound(all, type, {}, &OpSpec::type);
  return found != all.end() && found->type == type ? &*found : nullptr;
}

const OpSpec& opSpec(std::string_view type) {
  static const OpSpec unknown{.inputs = "input*",
                              .outputs = "output*",
                              .help = "An operator that flatlens has no description of.",
                              .hasEffects = true};
  if (const OpSpec* known = findOpSpec(type)) return *known;
  static const std::vector<OpSpec> nodes = graphNodeOps();
  const auto node = std::ranges::find(nodes, type, &OpSpec::type);
  return node != nodes.end() ? *node : unknown;
}

}  // namespace flatlens
