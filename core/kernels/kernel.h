#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/kernels/kernel_call.h"

namespace flatlens {

/// Computes one operator. It changes nothing but through its KernelCall, so a run can be replayed.
using Evaluate = std::function<void(KernelCall&)>;

/// Does once what stays the same between evaluations, such as multipliers, look-up tables and packed weights.
/// It is called again when an input's type, shape or constant value changes, and each time if it or the shape rule
/// read a value that is not constant. The result must not keep a reference to the setup.
using Prepare = Evaluate (*)(const KernelSetup&);

/// For a kernel with nothing to prepare.
template <void (*evaluate)(KernelCall&)>
Evaluate unprepared(const KernelSetup& /*setup*/) {
  return evaluate;
}

struct Explanation;

/// Computes one element of the first output again, by its flat index, which is in range, and tells how.
using Explain = Explanation (*)(const KernelSetup&, int64_t element);

/// The plain scalar kernel of one type of operator.
struct Kernel {
  std::string_view type;
  std::string_view elementTypes;  ///< what it computes, for the manual: "float32, int8, hybrid"
  Prepare prepare;
  Explain explain = nullptr;
};

/// Sorted by type.
const std::vector<Kernel>& referenceKernels();
const Kernel* findReferenceKernel(std::string_view type);

enum class KernelSet : uint8_t { Fast, Reference };

/// A fast kernel where one is asked for and covers this case, else the reference kernel, which must exist.
Evaluate prepareKernel(const KernelSetup& setup, KernelSet kernels);

}  // namespace flatlens
