#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/model/model.h"

// Hashes that suggest what to match. None of them decides whether two things are equal.
namespace flatlens {

using Fingerprint = uint64_t;

constexpr Fingerprint combine(Fingerprint seed, uint64_t value) {
  const uint64_t mixed = ((seed ^ (seed >> 29)) + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9 + value;
  return (mixed ^ (mixed >> 32)) * 0x94d049bb133111eb;
}

Fingerprint fingerprint(std::string_view text);
Fingerprint fingerprint(const Shape& shape);
/// Of the options that are not defaults, without the numbers of subgraphs.
Fingerprint optionsFingerprint(const Operator& op);
/// Of the type, shape, quantization and data. It reads only the ends of large data.
Fingerprint contentFingerprint(const Model& model, const Tensor& tensor);

}  // namespace flatlens
