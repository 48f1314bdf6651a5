#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/model.h"
#include "core/tensor/array.h"

namespace flatlens::test {

/// A zip in tests/data with a manifest, small models, their inputs, and the outputs that LiteRT gave.
class CaseArchive {
 public:
  explicit CaseArchive(const std::string& name);

  const Bytes& file(const std::string& name) const { return files_.at(name); }
  /// Of all its models, such as "control/WHILE_f32_nested".
  std::vector<std::string> stems() const;
  ModelPtr model(const std::string& stem) const;
  /// The arrays of an .npz, by their positions: input_0, input_1 and so on.
  std::vector<ArrayPtr> arrays(const std::string& name) const;

 private:
  std::map<std::string, Bytes> files_;
};

/// Why two values differ, or empty. Floats may be off by `tolerance` times the largest expected magnitude.
std::string mismatch(const Array& actual, const Array& expected, double tolerance);

}  // namespace flatlens::test
