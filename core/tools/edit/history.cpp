#include "core/tools/edit/history.h"

#include "core/tools/edit/edit_references.h"

namespace flatlens {

void History::append(EditResult result) {
  std::vector<EntityRef> entities(result.named.size());
  std::ranges::transform(result.named, entities.begin(), &NamedEntity::entity);
  const std::vector<std::string> references = portableReferences(*current(), *opened_, entities);
  Edit portable = result.edit;
  for (size_t i = 0; i < references.size(); ++i) portable.words[result.named[i].word] = references[i];
  steps_.resize(position_++);
  steps_.push_back({std::move(result.edit), std::move(result.model), std::move(result.notes), std::move(portable)});
}

std::string History::script() const {
  std::string text = "# flatlens edit script, version 1\n";
  for (const Step& step : std::span(steps_).first(position_)) text += step.portable.text() + '\n';
  return text;
}

}  // namespace flatlens
