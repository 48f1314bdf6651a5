#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace flatlens {

/// How one output element came about, recorded by the reference kernel's own arithmetic. Numbers are as stored.
struct Explanation {
  struct Element {
    int input = 0;      ///< the operator's input that holds it
    int64_t index = 0;  ///< flat
    double value = 0;
  };

  /// An input element and its weight, or one element of a window or of an element-wise operand.
  struct Term {
    std::vector<Element> elements;
    double contribution = 0;  ///< what goes into the sum or comparison, after zero points are taken off
  };

  struct Stage {
    std::string name;    ///< "accumulator", "bias", "multiplier", "shift", "zero point", "clamp"
    std::string detail;  ///< "+ 1204", "* 1518500250 / 2^31, rounded", "to [-128, 127]"
    double value = 0;    ///< after this stage
  };

  std::vector<Term> terms;
  std::vector<Stage> stages;  ///< the last one's value is the element

  double result() const { return stages.back().value; }
};

}  // namespace flatlens
