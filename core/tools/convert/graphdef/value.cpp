#include "core/tools/convert/graphdef/value.h"

namespace flatlens::lowering {
namespace {

PartialShape commonShape(const PartialShape& a, const PartialShape& b) {
  if (!a || !b || a->size() != b->size()) return std::nullopt;
  Shape common = *a;
  for (size_t axis = 0; axis < common.size(); ++axis)
    if (common[axis] != (*b)[axis]) common[axis] = -1;
  return common;
}

}  // namespace

Form Form::of(ElementType element, const PartialShape& shape) {
  Form form{element, shape && std::ranges::count(*shape, -1) == 0};
  for (size_t i = 0; shape && i < trialSizes.size(); ++i) {
    form.trials[i] = Trial{*shape};
    std::ranges::replace(form.trials[i]->shape, -1, trialSizes[i]);
  }
  return form;
}

PartialShape Form::shape() const {
  PartialShape common;
  int count = 0;
  for (const std::optional<Trial>& trial : trials)
    if (trial) common = count++ == 0 ? trial->shape : commonShape(common, trial->shape);
  if (count == 1) std::ranges::fill(*common, -1);
  return common;
}

int32_t Form::size(int axis) const {
  const Shape sizes = shape().value_or(Shape());
  const auto index = static_cast<size_t>(axis < 0 ? axis + std::ssize(sizes) : axis);
  return index < sizes.size() ? sizes[index] : -1;
}

bool Form::covers(const Form& other) const {
  return (!fixed || other.fixed) && commonShape(shape(), other.shape()) == shape();
}

Form Form::either(const Form& other) const {
  require(element == other.element, "one of its values is {} on one path and {} on another", element, other.element);
  const bool alike = std::ranges::equal(
      trials, other.trials, [](const auto& a, const auto& b) { return a && b ? a->shape == b->shape : !a && !b; });
  Form form = alike ? withoutElements() : of(element, commonShape(shape(), other.shape()));
  form.fixed = alike && fixed && other.fixed;
  return form;
}

Form Form::withoutElements() const {
  Form form = *this;
  for (std::optional<Trial>& trial : form.trials)
    if (trial) trial->elements = nullptr;
  return form;
}

}  // namespace flatlens::lowering
