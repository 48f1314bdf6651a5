#pragma once

#include <array>

#include "core/model/graph_nodes.h"
#include "core/tensor/array.h"

// The graph that a conversion builds before it becomes a model. Only what the outputs depend on is ever written.
namespace flatlens::lowering {

struct Value;
using Values = std::vector<Value*>;

/// Where a value is computed: the main graph, a branch, or a loop's condition or body. A step can read the values of
/// the regions around its own.
struct Region {
  const Region* parent = nullptr;
  int depth = 0;
  Value* predicate = nullptr;  ///< for a branch that a Switch node opens
};

/// Shape rules take actual sizes. To learn which axes depend on the inputs' unknown sizes, the rules are tried with
/// each of these in their place. The larger ones survive strides and divisions.
inline constexpr std::array<int32_t, 3> trialSizes{1, 96, 480};

/// A value's shape in one trial, and its elements when they follow from shapes alone.
struct Trial {
  Shape shape;
  ArrayPtr elements;
};

/// What is known of a value before a run.
struct Form {
  ElementType element = ElementType::Float32;
  /// The shape is certain to be the same in every run. Only then may it be turned into a constant.
  bool fixed = false;
  /// Empty where a rule refused the trial's sizes or needs a run.
  std::array<std::optional<Trial>, trialSizes.size()> trials;

  static Form of(ElementType element, const PartialShape& shape);
  /// An axis has a size when two trials or more agree on it.
  PartialShape shape() const;
  /// The size of an axis, counted from the end when negative; -1 when it is not known.
  int32_t size(int axis) const;
  /// Whether every value of the other form is also of this one.
  bool covers(const Form& other) const;
  /// The form of a value that is one or the other.
  Form either(const Form& other) const;
  Form withoutElements() const;
};

struct Body {
  std::string name;
  const Region* region = nullptr;
  Values parameters;
  Values results;
};

/// A TFLite operator.
struct Step {
  std::string_view type;
  Values inputs;
  Values outputs;
  Record options;
  Bytes customOptions;
  std::vector<Body> bodies;  ///< then and else, or condition and body
};

struct Value {
  std::string name;
  Form form;
  const Region* region = nullptr;
  Step* step = nullptr;  ///< null for a constant or a parameter
  ArrayPtr constant;
  /// Marks a list that nothing was written to yet. It becomes a tensor when the shape of its items shows.
  Value* blankLength = nullptr;
  /// The most conditionals on any path to it. Values of one stage cannot depend on each other through one.
  int stage = 0;
  size_t serial = 0;  ///< in the order of creation

  ElementType element() const { return form.element; }
};

}  // namespace flatlens::lowering
