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

bool ComparisonState::step(int layers) {
  if (!numbers_)
    awaitedStep_ = [this] {
      select({});
      step(1);
    };
  if (!numbers_ || numbers_->tensors.empty()) return numbers_ != nullptr;
  const std::vector<TensorError>& tensors = numbers_->tensors;
  const auto isHere = [this](const TensorError& tensor) { return isSelected(tensor); };
  // An operator with several outputs is one step.
  const auto first = std::ranges::find_if(tensors, isHere), end = std::find_if_not(first, tensors.end(), isHere);
  const int64_t wanted = first == tensors.end() ? 0 : (layers < 0 ? first : end - 1) - tensors.begin() + layers;
  reveal(tensors[std::clamp<int64_t>(wanted, 0, std::ssize(tensors) - 1)]);
  return true;
}

bool ComparisonState::stepToDivergence() {
  if (!numbers_) awaitedStep_ = [this] { stepToDivergence(); };
  if (numbers_ && !numbers_->tensors.empty())
    reveal(numbers_->tensors[numbers_->firstDivergence.value_or(numbers_->tensors.size() - 1)]);
  return numbers_ != nullptr;
}

bool ComparisonState::resumeStepping() {
  const std::function<void()> awaited = std::exchange(awaitedStep_, {});
  if (awaited) awaited();
  return awaited != nullptr;
}

bool ComparisonState::isSelected(const TensorError& tensor) const {
  return selection_[SideB] == EntityRef(tensor.op()) || selection_[SideB] == EntityRef(tensor.tensors[SideB]);
}

}  // namespace flatlens
