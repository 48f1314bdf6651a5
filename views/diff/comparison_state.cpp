#include "views/diff/comparison_state.h"

#include <utility>

namespace flatlens {

void ComparisonState::setNumbers(NumbersPtr numbers) {
  const NumbersPtr former = std::exchange(numbers_, std::move(numbers));  // views still point into it
  emit numbersChanged();
}

const TensorError* ComparisonState::errorOf(TensorRef tensorOfB) const {
  if (!numbers_) return nullptr;
  const auto found =
      std::ranges::find(numbers_->tensors, tensorOfB, [](const TensorError& each) { return each.tensors[SideB]; });
  return found != numbers_->tensors.end() ? &*found : nullptr;
}

void ComparisonState::setIgnored(ChangeKinds kinds) {
  if (std::exchange(ignored_, kinds) != kinds) emit ignoredChanged();
}

void ComparisonState::select(const Both<EntityRef>& entities) {
  if (std::exchange(selection_, entities) != entities) emit selectionChanged();
}

void ComparisonState::reveal(const Both<EntityRef>& entities) {
  select(entities);
  emit revealRequested();
}

void ComparisonState::reveal(const TensorError& tensor) {
  if (tensor.producer)
    reveal(Both<EntityRef>{comparison_->matching.partner(SideB, EntityRef(tensor.op())), tensor.op()});
  else
    reveal(Both<EntityRef>{tensor.tensors[SideA], tensor.tensors[SideB]});
}

bool ComparisonState::isSelected(const TensorError& tensor) const {
  return selection_[SideB] == EntityRef(tensor.op()) || selection_[SideB] == EntityRef(tensor.tensors[SideB]);
}

}  // namespace flatlens
