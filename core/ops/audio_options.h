#pragma once

#include "core/model/model.h"

// The custom options of LiteRT's two sound operators. Reading fails on values that cannot work.
namespace flatlens {

struct SpectrogramOptions {
  int32_t windowSize;
  int32_t stride;
  bool squared;

  /// The window is padded to a power of two.
  int32_t transformSize() const;
};

struct CepstrumOptions {
  int32_t lowestHertz;
  int32_t highestHertz;
  int32_t bands;
  int32_t coefficients;
};

SpectrogramOptions spectrogramOptions(const Operator& op);
CepstrumOptions cepstrumOptions(const Operator& op);

}  // namespace flatlens
