#pragma once

#include <initializer_list>

#include "core/ops/op_context.h"

// What shape rules ask of their inputs. Each fails with a message that names the input's role.
namespace flatlens {

void expectType(const OpContext& c, int input, std::initializer_list<ElementType> allowed);
void expectTypeOf(const OpContext& c, int input, int other);
void expectIntegers(const OpContext& c, int input);
void expectShape(const OpContext& c, int input, const Shape& shape);
void expectOneElement(const OpContext& c, int input);
const Shape& expectRankFrom(const OpContext& c, int input, int leastRank);

/// The values of an integer input of that shape.
std::vector<int64_t> integersOfShape(const OpContext& c, int input, const Shape& shape);
/// The shape that an input lists.
Shape listedShape(const OpContext& c, int input);
/// The type that an option names for indices: INT32 or INT64.
ElementType indexTypeOption(const OpContext& c, std::string_view option);
/// An option that lists `count` numbers. If there is a `usual` number, an absent list repeats that.
std::vector<int64_t> listOption(const OpContext& c, std::string_view option, int count,
                                std::optional<int64_t> usual = std::nullopt);

}  // namespace flatlens
