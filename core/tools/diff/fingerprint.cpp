#include "core/tools/diff/fingerprint.h"

#include <bit>

namespace flatlens {

Fingerprint fingerprint(std::string_view text) { return std::hash<std::string_view>()(text); }

Fingerprint fingerprint(const Shape& shape) {
  Fingerprint hash = 1;
  for (const int32_t size : shape) hash = combine(hash, size);
  return hash;
}

Fingerprint optionsFingerprint(const Operator& op) {
  Fingerprint hash = fingerprint(op.customOptions.text());
  for (const auto& [field, value] : op.options.entries()) {
    if (field->referent != Referent::None) continue;
    if (const auto* bits = std::get_if<uint64_t>(&value); bits && *bits != field->defaultBits)
      hash = combine(combine(hash, field->slot), *bits);
    if (const auto* bytes = std::get_if<Bytes>(&value); bytes && !bytes->empty())
      hash = combine(hash, fingerprint(bytes->text()));
  }
  return hash;
}

Fingerprint contentFingerprint(const Model& model, const Tensor& tensor) {
  constexpr size_t sampled = 2048;
  const Bytes bytes = model.storedData(tensor);
  const std::string_view data = bytes.text();
  Fingerprint hash = combine(fingerprint(tensor.shape), static_cast<uint64_t>(tensor.type));
  hash = combine(combine(hash, std::bit_cast<uint32_t>(tensor.quantization.scale())), tensor.quantization.zeroPoint());
  hash = combine(hash, fingerprint(data.substr(0, sampled)));
  return data.size() > sampled ? combine(hash, fingerprint(data.substr(data.size() - sampled))) : hash;
}

}  // namespace flatlens
