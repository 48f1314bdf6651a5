#include "core/model/constants.h"

#include "core/tensor/ggml_blocks.h"
#include "core/tensor/mx_blocks.h"

namespace flatlens {
namespace {

bool isPacked(ElementType type) { return storedBits(type) > 0 && storedBits(type) < 8; }

/// Elements fill each byte from its low bits.
Array unpackElements(const ArrayType& type, const Bytes& data) {
  if (isGgml(type.element)) return decodeGgml(type, data);
  if (!isPacked(type.element)) return {type, data};
  const int bits = storedBits(type.element);
  const uint64_t needed = (elementCount(type.shape) * bits + 7) / 8;
  if (data.size() < needed) fail("{} needs {} bytes but has {}", type.text(), needed, data.size());
  Array array = Array::uninitialized(type);
  const int signBit = integerRange(type.element).min < 0 ? 1 << (bits - 1) : 0;
  const uint8_t* packed = data.data();
  uint8_t* unpacked = array.writableBytes();
  for (int64_t i = 0, count = array.size(); i < count; ++i) {
    const int field = (packed[i * bits / 8] >> (i * bits % 8)) & ((1 << bits) - 1);
    unpacked[i] = static_cast<uint8_t>((field ^ signBit) - signBit);
  }
  return array;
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
