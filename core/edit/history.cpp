#include "core/edit/history.h"

#include "core/edit/edit_references.h"

namespace flatlens {

void History::append(EditResult result) {
  Edit portable = result.edit;
  for (const NamedEntity& named : result.named)
    portable.words[named.word] = portableReference(*current(), *opened_, named.entity);
  steps_.resize(position_++);
  steps_.push_back({std::move(result.edit), std::move(result.model), std::move(result.notes), std::move(portable)});
}

std::string History::script() const {
  std::string text = "# flatlens edit script, version 1\n";
  for (const Step& step : std::span(steps_).first(position_)) text += step.portable.text() + '\n';
  return text;
}

}  // namespace flatlens
