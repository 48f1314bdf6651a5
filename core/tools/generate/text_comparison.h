#pragma once

#include "core/rewrite/trials.h"
#include "core/samples/decoder.h"

namespace flatlens {

/// Two language models on one text, each told the text's own tokens.
struct TextComparison {
  int64_t positions = 0;
  std::array<double, 2> perplexities{};
  double divergence = 0;  ///< Kullback and Leibler's, of B from A, in nats, as the mean of the positions
  double agreement = 0;   ///< the share of positions at which both would choose the same token
  OutputDistance logits;

  struct Parting {
    int64_t position;
    std::array<int32_t, 2> tokens;
  };
  std::optional<Parting> parting;  ///< the first position at which they would not

  struct Block {
    int number;
    double sqnr;  ///< of what it hands on, as the next block's cache shows it
    double addedNoise;
  };
  std::vector<Block> blocks;  ///< the one in which the error grows most first
};

/// A text that is longer than a cache is taken in parts.
TextComparison compareOnText(Decoder& a, Decoder& b, std::span<const int32_t> tokens, size_t unscored,
                             const Progress& progress = {});

}  // namespace flatlens
