#pragma once

#include <functional>
#include <map>

#include <QString>

#include "core/model/id.h"

namespace flatlens {

struct Target;

enum class ColourMode : uint8_t {
  Category,
  Type,  ///< the element type of the operator's first output
  WeightBytes,
  MultiplyAccumulates,
  Runner,    ///< the target's delegate or its own kernels
  Supplied,  ///< numbers that the caller measured, such as run times
};

/// What the colours of cards stand for. With numbers, each card also shows its own, and a collapsed group its sum.
struct Colouring {
  ColourMode mode = ColourMode::Category;

  const Target* target = nullptr;  ///< for ColourMode::Runner

  // For ColourMode::Supplied.
  QString title;                          ///< of the legend, such as "Run time"; none without it
  std::map<OperatorId, double> values;    ///< those left out stay grey; undrawn ones stretch the scale
  std::function<QString(double)> format;  ///< a value with its unit; three digits when this is empty
};

}  // namespace flatlens
