#include "core/kernels/explanation.h"

#include "core/base/text.h"

namespace flatlens {

Explanation explainElement(const KernelSetup& setup, int64_t element) {
  const Kernel* kernel = findReferenceKernel(setup.op().type());
  if (!kernel || !kernel->explain)
    fail("{} cannot be explained; convolutions, matrix products, pooling and element-wise operators can",
         printable(setup.op().type()));
  if (element < 0 || element >= elementCount(setup.outputShape()))
    fail("the output {} has no element {}", shapeText(setup.outputShape()), element);
  return kernel->explain(setup, element);
}

}  // namespace flatlens
