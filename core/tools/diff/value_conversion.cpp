#include "core/tools/diff/value_conversion.h"

#include "core/samples/tensor_values.h"
#include "core/tools/diff/error_stats.h"

namespace flatlens {

bool storeAlike(const Tensor& a, const Tensor& b) {
  return a.type == b.type && (!isInteger(a.type) || (a.quantization.scales == b.quantization.scales &&
                                                     a.quantization.zeroPoints == b.quantization.zeroPoints));
}

ArrayPtr convertValue(const Model& model, TensorRef from, const ArrayPtr& value, const Tensor& to) {
  if (!value) return nullptr;
  if (storeAlike(model[from], to)) return value;
  if (!holdsRealValues(value->type()) || !holdsRealValues(to.type)) return nullptr;
  try {
    const RealValues real(model, from, *value);
    return share(fromRealNumbers(real.isQuantized() ? real.toFloat32() : *value, to).value);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace flatlens
