#include "core/model/constants.h"

#include "core/tensor/ggml_blocks.h"
#include "core/tensor/mx_blocks.h"

namespace flatlens {
namespace {

bool isPacked(ElementType type) { return storedBits(type) > 0 && storedBits(type) < 8; }

Array unpackElements(const ArrayType& type, const Bytes& data) {
  if (isGgml(type.element)) return decodeGgml(type, data);
  return isPacked(type.element) ? Array::ofPacked(type, data) : Array(type, data);
}

}  // namespace

Array decodeConstant(const Model& model, const Tensor& tensor) {
  if (tensor.rest.is("circle.Tensor"))
    require(tensor.rest.integer("compression_type") == 0, "its data is compressed, which flatlens cannot decode");
  require(!isMx(tensor.type), "Circle defines no storage for a constant of the type {}", tensor.type);
  const Bytes data = model.storedData(tensor);
  if (!tensor.sparsity) return unpackElements(tensor.arrayType(), data);
  const int bits = storedBits(tensor.type);
  require(bits > 0, "a sparse tensor cannot have the type {}", tensor.type);
  const Array stored = unpackElements({tensor.type, {toDimension(data.size() * 8 / bits)}}, data);
  return densify(tensor.sparsity, tensor.shape, stored);
}

Bytes encodeConstant(const Array& array) {
  if (!isPacked(array.type())) return array.bytes();
  const int bits = storedBits(array.type());
  std::vector<uint8_t> packed((array.size() * bits + 7) / 8);
  for (int64_t i = 0; i < array.size(); ++i)
    packed[i * bits / 8] |= (array.bytes().data()[i] & ((1 << bits) - 1)) << (i * bits % 8);
  return Bytes::copyOf(packed);
}

}  // namespace flatlens
