// Embeddings, hashing and other ways to turn ids, text and sound into features.

#include <bit>

#include "core/ops/expectations.h"
#include "core/ops/families.h"
#include "core/ops/findings.h"

namespace flatlens {
namespace {

/// One row of the input `table` for each id of input 0.
Shape lookedUpRows(const OpContext& c, int table, int leastRank) {
  expectType(c, 0, {ElementType::Int32});
  Shape shape = expectRankFrom(c, table, leastRank);
  shape[0] = c.shapeOfRank(0, 1)[0];
  return shape;
}

OutputTypes embeddingRule(const OpContext& c) {
  const ElementType declared = c.declaredOutput(0).type;
  const bool dequantizes = isInteger(c.type(1)) && elementSize(c.type(1)) == 1 &&
                           (declared == ElementType::Float32 || declared == ElementType::Float16);
  return {{dequantizes ? declared : c.type(1), lookedUpRows(c, 1, 2)}};
}

OutputTypes sparseEmbeddingRule(const OpContext& c) {
  for (int input = 0; input < 5; ++input) expectType(c, input, {input < 3 ? ElementType::Int32 : ElementType::Float32});
  const int32_t count = c.shapeOfRank(0, 1)[0];
  expectShape(c, 1, {count, c.shapeOfRank(2, 1)[0]});
  expectShape(c, 3, {count});
  const Shape& table = expectRankFrom(c, 4, 2);
  Shape shape = listedShape(c, 2);
  require(!shape.empty(), "its dense_shape is empty");
  shape.pop_back();
  shape.insert(shape.end(), table.begin() + 1, table.end());
  return {{ElementType::Float32, shape}};
}

OutputTypes keyLookupRule(const OpContext& c) {
  const Shape rows = lookedUpRows(c, 2, 1);
  expectType(c, 1, {ElementType::Int32});
  expectShape(c, 1, {c.shape(2)[0]});
  return {{c.type(2), rows}, {ElementType::UInt8, {rows[0]}}};
}

OutputTypes hashProjectionRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Float32});
  const Shape& seeds = c.shapeOfRank(0, 2);
  require(seeds[1] <= 32, "a hash has at most 32 bits, not {}", seeds[1]);
  const int32_t items = expectRankFrom(c, 1, 1)[0];
  require(elementCount(c.shape(1)) > 0, "its input is empty");
  if (c.hasInput(2)) {
    expectType(c, 2, {ElementType::Float32});
    expectShape(c, 2, {items});
  }
  const std::string kind = c.options().enumName("type");
  require(kind == "SPARSE" || kind == "DENSE", "its type must be SPARSE or DENSE");
  return {{ElementType::Int32, {kind == "SPARSE" ? seeds[0] : toDimension(elementCount(seeds))}}};
}

OutputTypes skipGramRule(const OpContext& c) {
  expectType(c, 0, {ElementType::String});
  require(elementCount(c.shape(0)) > 0, "its sentence is missing from an empty tensor");
  require(c.options().integer("ngram_size") > 0, "its ngram_size must be positive");
  return {{ElementType::String, {toDimension(std::ssize(skipGrams(c)))}}};
}

OutputTypes fourierRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Float32});
  Shape shape = expectRankFrom(c, 0, 2);
  expectShape(c, 1, {2});
  const Shape lengths = listedShape(c, 1);
  for (const uint32_t length : lengths)
    require(std::has_single_bit(length), "its fft_length {} is not a power of two", length);
  shape[shape.size() - 2] = lengths[0];
  shape.back() = lengths[1] / 2 + 1;
  return {{ElementType::Complex64, shape}};
}

}  // namespace

std::vector<OpSpec> lookupOps() {
  constexpr Category lookup = Category::Lookup;
  return {
      {"EMBEDDING_LOOKUP", lookup, "ids table", "output", "", embeddingRule,
       "Picks a table's rows, and dequantizes them when the output is float."},
      {"EMBEDDING_LOOKUP_SPARSE", lookup, "ids indices dense_shape weights table", "output",
       "EmbeddingLookupSparseOptions", sparseEmbeddingRule,
       "Combines the weighted rows of a table that each group of a sparse tensor's ids names."},
      {"HASHTABLE_LOOKUP", lookup, "queries keys values", "output hits", "", keyLookupRule,
       "Picks the row of each query that is among the sorted keys, and zeros for the others."},
      {"LSH_PROJECTION", lookup, "seeds input weights?", "output", "LSHProjectionOptions", hashProjectionRule,
       "Gives locality-sensitive hashes of the input, one bit for each seed."},
      {"SKIP_GRAM", lookup, "sentence", "grams", "SkipGramOptions", skipGramRule,
       "Lists a sentence's word sequences of a given length, which may skip words."},
      {"RFFT2D", Category::Math, "input fft_length", "output", "Rfft2dOptions", fourierRule,
       "The Fourier transform of real numbers over the last two axes, cut or padded to fft_length."},
  };
}

}  // namespace flatlens
