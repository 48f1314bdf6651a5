#pragma once

#include "core/kernels/shape_math.h"
#include "core/kernels/strided_view.h"
#include "core/ops/executorch/arguments.h"
#include "core/ops/executorch/recipe.h"

namespace flatlens::et {

using Integers = std::vector<int64_t>;
using NumberOptions = std::initializer_list<std::pair<const char*, double>>;

/// Writes the recipe of one operator. Each step's shape is known at once, and a step that does not fit fails.
class Composer : public Arguments {
 public:
  explicit Composer(const OpContext& op);

  const OpContext& op;

  /// The tensor argument of that name; none if it is omitted.
  Term operator[](const char* name) const;
  Terms list(const char* name) const;
  /// An argument that is a tensor or a number, in that type.
  Term operand(const char* name, ElementType type);
  bool holdsReals(const char* name) const { return (*this)[name] ? isFloat(type((*this)[name])) : isReal(name); }
  /// The output's type if that is a float, and otherwise INT64, since the kernels take narrow integers for quantized.
  ElementType workingType() const;

  ElementType type(Term term) const { return slot(term).type.element; }
  Shape shape(Term term) const { return slot(term).type.shape; }
  int rank(Term term) const { return static_cast<int>(slot(term).type.shape.size()); }
  const Quantization& quantization(Term term) const { return graph_.tensors[term].quantization; }
  /// The argument as an axis of the term, of which a scalar has one.
  int axis(const char* name, Term term) const { return resolveAxis(integer(name), std::max(rank(term), 1)); }

  Term literal(Array value, const Quantization& quantization = {});
  Term number(double value, ElementType type) { return cast(literal(Array::of<double>({}, {value})), type); }
  Term indices(const Integers& numbers, const std::optional<Shape>& shape = {});

  /// A native operator. Its output is declared like `declared`, or else like its data.
  Term apply(std::string_view type, Terms inputs, NumberOptions options = {}, const Tensor* declared = nullptr);
  /// The output has the first input's quantization if it has its type.
  Term compute(ArrayType type, Terms inputs, OwnStep step);

  Term cast(Term term, ElementType type);
  /// One size may be -1.
  Term reshaped(Term term, Shape shape);
  Term viewed(Term term, const StridedView& view);
  Term permuted(Term term, const Integers& order) { return viewed(term, StridedView(shape(term)).permuted(order)); }
  /// Fails unless those indices exist.
  Term narrowed(Term term, int axis, int64_t first, int64_t count, int64_t step = 1);
  Term stretched(Term term, const Shape& shape);
  Term padded(Term term, const std::vector<AxisPadding>& paddings, double value = 0);
  /// A real number as the term would store it.
  Term stored(double value, Term like);

  /// Casts the results to the types of the operator's outputs.
  Recipe finish(Terms results) &&;

 private:
  const Recipe::Slot& slot(Term term) const;
  Term add(Tensor tensor, bool isConstant, ArrayPtr literal = {});
  bool areConstant(const Terms& terms) const;

  Recipe recipe_;
  Subgraph& graph_;
};

Shape toShape(const Integers& sizes);

}  // namespace flatlens::et
