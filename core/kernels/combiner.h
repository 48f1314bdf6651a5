#pragma once

#include "core/tensor/array.h"

namespace flatlens {

/// Numbered as the schema's ReduceWindowFunction, as far as that goes.
enum class Combination : uint8_t { Add = 1, Multiply, Minimum, Maximum, And, Or, Replace };

/// Updates `count` consecutive elements at `totals`, each with its counterpart at `values`.
using Combiner = void (*)(uint8_t* totals, const uint8_t* values, int64_t count);

/// For any real type or BOOL. `And` and `Or` are logical, not bitwise.
Combiner combinerFor(ElementType type, Combination combination);

/// The arrays have one type and shape.
Array combinedArrays(const Array& a, const Array& b, Combination combination);

/// Every element is the value that combining leaves as it finds.
Array neutralArray(const ArrayType& type, Combination combination);

}  // namespace flatlens
