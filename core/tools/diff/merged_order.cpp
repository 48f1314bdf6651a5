#include <map>

#include "core/tools/diff/matching.h"

namespace flatlens {

std::vector<SidedOperator> mergedOrder(Both<const Subgraph*> graphs, const SubgraphMatch& match) {
  const Subgraph& a = *graphs[SideA];
  const Subgraph& b = *graphs[SideB];
  // Places count B's operators from 1; place 0 is before them all.
  std::vector<size_t> placeInB(b.operators.idLimit());
  for (size_t i = 0; i < b.order.size(); ++i) placeInB[b.order[i].value] = i + 1;

  std::vector<size_t> placeOfTensor(a.tensors.idLimit());
  std::multimap<size_t, OperatorId> removed;
  for (const OperatorId id : a.order) {
    const Operator& op = a.operators[id];
    size_t place = 0;
    if (const OperatorId partner = match.operators.partner(SideA, id)) {
      place = placeInB[partner.value];
    } else {
      for (const TensorId input : op.inputs)
        if (a.tensors.find(input)) place = std::max(place, placeOfTensor[input.value]);
      removed.emplace(place, id);
    }
    for (const TensorId output : op.outputs)
      if (a.tensors.find(output)) placeOfTensor[output.value] = place;
  }

  std::vector<SidedOperator> order;
  auto next = removed.begin();
  for (size_t place = 0; place <= b.order.size(); ++place) {
    if (place > 0) order.push_back({SideB, b.order[place - 1]});
    for (; next != removed.end() && next->first == place; ++next) order.push_back({SideA, next->second});
  }
  return order;
}

}  // namespace flatlens
