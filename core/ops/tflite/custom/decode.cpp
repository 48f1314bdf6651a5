#include "core/ops/tflite/custom/decode.h"

#include "core/ops/catalog.h"

namespace flatlens {
namespace {

/// Reads each byte from its high bits. Past the end come zeros, since a decoder may look further than it goes.
struct BitReader {
  const Bytes& data;
  uint64_t position = 0;

  int64_t peek(int count) const {
    int64_t value = 0;
    for (uint64_t bit = position; bit < position + count; ++bit)
      value = value << 1 | (bit / 8 < data.size() ? data.data()[bit / 8] >> (7 - bit % 8) & 1 : 0);
    return value;
  }

  int64_t take(int count) {
    const int64_t value = peek(count);
    position += count;
    require(position <= 8 * data.size(), "its compressed data ends too soon");
    return value;
  }
};

/// Calls `fill(channel, bytes)` for each element in order.
template <typename Fill>
Array decodeElements(const Tensor& tensor, Fill fill) {
  const int64_t size = storedBits(tensor.type) / 8;
  require(size > 0 && size == elementSize(tensor.type), "a compressed tensor cannot have the type {}", tensor.type);
  const int64_t channels = std::max<int64_t>(std::ssize(tensor.quantization.scales), 1);
  const int64_t run = tensor.quantization.channelRun(tensor.shape);
  Array array = Array::uninitialized(tensor.arrayType());
  for (int64_t i = 0; i < array.size(); ++i)
    fill(i / run % channels, std::span(array.writableBytes() + i * size, size));
  return array;
}

void copyValue(const Bytes& values, int64_t index, std::span<uint8_t> to) {
  require(values.contains(index * to.size(), to.size()), "it has the index {} into a table of {} values", index,
          values.size() / to.size());
  std::memcpy(to.data(), values.data() + index * to.size(), to.size());
}

/// One bit for each element says whether it is the next stored value or the zero point.
Array decodePruned(const Tensor& tensor, const Bytes& mask, const Bytes& values) {
  BitReader bits{mask};
  int64_t next = 0;
  return decodeElements(tensor, [&](int64_t channel, std::span<uint8_t> to) {
    if (bits.take(1) != 0) return copyValue(values, next++, to);
    const int64_t zero = tensor.quantization.zeroPoint(channel);
    std::memcpy(to.data(), &zero, std::min(to.size(), sizeof zero));
  });
}

/// An entry has a flag, 4 bits of length, and a value. With the flag that is the element, whose code ended after that
/// many bits; without, the distance to a further table that 1 more bit than the length indexes.
Array decodeHuffman(const Tensor& tensor, const Bytes& codes, const Bytes& tables, uint8_t form) {
  const int entryBytes = (form & 1) != 0 ? 4 : 2, valueBits = 8 * entryBytes - 5;
  require(tensor.type == ElementType::Int8 || (tensor.type == ElementType::Int16 && entryBytes == 4),
          "its Huffman tables cannot give {}", tensor.type);
  BitReader bits{codes};
  return decodeElements(tensor, [&](int64_t /*channel*/, std::span<uint8_t> to) {
    int width = (form >> 4) + 1;
    for (int64_t at = 0;;) {
      at += bits.peek(width);
      uint32_t entry = 0;
      copyValue(tables, at, {reinterpret_cast<uint8_t*>(&entry), static_cast<size_t>(entryBytes)});
      const int length = static_cast<int>(entry >> valueBits & 15);
      if (entry >> (valueBits + 4) != 0) {
        bits.take(std::min(length, width));
        return void(std::memcpy(to.data(), &entry, to.size()));
      }
      bits.take(std::exchange(width, length + 1));
      at += entry & ((1U << valueBits) - 1);
    }
  });
}

OutputTypes decodeRule(const OpContext& c) {
  require(c.inputCount() == 2 * c.outputCount(), "it needs two inputs for each output");
  OutputTypes outputs;
  for (int i = 0; i < c.outputCount(); ++i) outputs.push_back(c.declaredOutput(i).arrayType());
  return outputs;
}

/// The tensor with a channel for each table. Older headers leave the axis to its quantization, and have 0 there.
Tensor byTables(Tensor tensor, int axis, const Bytes& values, int64_t entries) {
  const size_t tables = values.size() / std::max<size_t>(entries * elementSize(tensor.type), 1);
  if (axis != 0 || tables != tensor.quantization.scales.size())
    tensor.quantization = {.scales = std::vector<float>(axis == 15 ? 1 : tables), .axis = axis};
  return tensor;
}

void decodeTensors(KernelCall& call) {
  constexpr int headerBytes = 16;
  for (int i = 0; i < call.outputCount(); ++i) {
    const Bytes &data = call.value(2 * i).bytes(), &ancillary = call.value(2 * i + 1).bytes();
    require(ancillary.size() >= headerBytes, "its ancillary data has no header");
    const uint8_t* header = ancillary.data();
    require(header[1] == 1 && header[4] == 1, "its header has a version that flatlens does not know");
    const Tensor& tensor = call.declaredOutput(i);
    const Bytes values = ancillary.from(headerBytes);
    switch (static_cast<DecodeScheme>(header[0])) {
      case DecodeScheme::Table:
        call.setOutput(i, decodeByTable(byTables(tensor, header[5] >> 4, values, header[6]), data, header[5] & 7,
                                        values, header[6]));
        break;
      case DecodeScheme::Huffman: call.setOutput(i, decodeHuffman(tensor, data, values, header[5])); break;
      case DecodeScheme::Pruned: call.setOutput(i, decodePruned(tensor, data, values)); break;
      default: fail("its compression is of the kind {}, which flatlens does not know", header[0]);
    }
  }
}

const Family decoding([](Catalog& ops) {
  ops.add("CUSTOM:TFLM_DECODE", Category::Quantization, {many("input")}, "",
          "Unpacks weights that TFLite Micro's tools compressed, each from its data and its table.")
      .outputs({many("output")})
      .computes(decodeRule, {anyType, unprepared<decodeTensors>})
      .alsoIn("look-up tables, Huffman codes, pruning");
});

}  // namespace

Array decodeByTable(const Tensor& tensor, const Bytes& indices, int bits, const Bytes& values, int64_t entries) {
  require(bits >= 1 && bits <= 7 && elementCount(tensor.shape) <= indices.size() * 8 / bits,
          "its data is not {} indices of {} bits", elementCount(tensor.shape), bits);
  BitReader reader{indices};
  return decodeElements(tensor, [&](int64_t channel, std::span<uint8_t> to) {
    const int64_t index = reader.take(bits);
    require(index < entries, "it has the index {} into a table of {} values", index, entries);
    copyValue(values, channel * entries + index, to);
  });
}

}  // namespace flatlens
