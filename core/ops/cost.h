#pragma once

#include "core/ops/op_spec.h"

namespace flatlens {

/// The products of an activation and a weight that one evaluation takes, counting those with padding. Zero for an
/// operator that is no convolution, matrix product or recurrent layer. It reads shapes only and never fails, so it
/// also serves a model that has not run or is broken. A count past the range of int64_t gives its largest value.
int64_t multiplyAccumulates(const OpContext& context, const OutputTypes& outputs);

/// The same for the shapes that the file declares.
int64_t declaredMultiplyAccumulates(const Model& model, OperatorRef ref);

// For an entry's cost. Counts are doubles on the way, which cannot overflow and are exact up to 2^53.

double sizeOf(const Shape& shape);
/// The size of one axis, which may count from the end; zero when there is no such axis.
double axisSize(const Shape& shape, int axis);
double sizeWithout(const Shape& shape, int axis);
/// Of multiplying each row of the first input by those of the listed inputs that are there.
double costOfMatrices(const OpContext& context, std::initializer_list<int> matrices);

}  // namespace flatlens
