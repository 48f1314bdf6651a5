#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/bytes.h"
#include "core/model/entity_table.h"
#include "core/model/format.h"
#include "core/schema/record.h"
#include "core/tensor/quantization.h"

// A model as a value. Each entity has members for the fields that flatlens works with, and `rest`: the file's table
// without those fields, which a save writes back. Fields that refer to a tensor or a subgraph hold its id.
namespace flatlens {

struct Buffer {
  static constexpr std::string_view noun = "buffer";

  Bytes data;
  bool outside = false;   ///< stored past the end of the flatbuffer
  bool external = false;  ///< mapped from another file, which a tensor's `external_buffer` names; not saved
  Record rest;            ///< has "data" when the file stores a vector of length zero
};

struct Tensor {
  static constexpr std::string_view noun = "tensor";

  std::string name;
  ElementType type = ElementType::Float32;
  Shape shape;           ///< a dynamic axis has size 1 here
  Shape shapeSignature;  ///< empty, or `shape` with -1 for each dynamic axis
  bool hasRank = false;  ///< tells a scalar from an unknown rank when `shape` is empty
  bool omitsShape = false;
  bool isVariable = false;
  BufferId buffer;
  Quantization quantization;
  Record sparsity;
  Record rest;

  ArrayType arrayType() const { return {type, shape}; }
};

/// Whether the file marks the axis as one whose size can change from run to run.
inline bool isDynamicAxis(const Tensor& tensor, size_t axis) {
  return axis < tensor.shapeSignature.size() && tensor.shapeSignature[axis] < 0;
}

struct OperatorCode {
  int32_t builtin = 0;
  std::string custom;
  int32_t version = 1;
  std::string type;  ///< "CONV_2D", "CUSTOM:name", or "UNKNOWN:250" for a number newer than the schema
  Record stored;     ///< as read; null for a code that an edit made
};

using OperatorCodePtr = std::shared_ptr<const OperatorCode>;

/// The code for a type as `OperatorCode::type` spells it. Fails for an unknown one.
OperatorCodePtr makeOperatorCode(std::string_view type, int32_t version = 1);
std::string operatorTypeName(int32_t builtin, std::string_view custom);

struct Operator {
  static constexpr std::string_view noun = "operator";

  OperatorCodePtr code;
  std::vector<TensorId> inputs;  ///< an omitted optional input is "none"
  std::vector<TensorId> outputs;
  std::vector<TensorId> intermediates;
  Record options;  ///< a member of either options union, or null
  Bytes customOptions;
  bool customOptionsOutside = false;
  Bytes bytecode;  ///< what a DISPATCH_OP's custom options point at, past the flatbuffer
  Record rest;

  const std::string& type() const { return code->type; }
};

struct Subgraph {
  static constexpr std::string_view noun = "subgraph";

  std::string name;
  EntityTable<Tensor> tensors;
  EntityTable<Operator> operators;
  std::vector<OperatorId> order;  ///< every operator, in the order of execution
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  Record rest;
};

struct SignatureEntry {
  std::string name;
  TensorId tensor;
};

struct Signature {
  std::string key;
  SubgraphId subgraph;
  std::vector<SignatureEntry> inputs;
  std::vector<SignatureEntry> outputs;
  Record rest;
};

struct Metadata {
  std::string name;
  BufferId buffer;
};

/// What follows the flatbuffer, besides buffers, custom options and bytecode.
struct Appendix {
  Bytes archive;                   ///< packed files, as a zip that stands alone
  bool archiveIsRelative = false;  ///< its offsets count from its own start in the file, not from the model's
  Bytes bytecode;                  ///< what the metadata entry NPU_BYTE_CODE points at
  std::vector<Bytes> unclaimed;    ///< bytes that nothing known points at
};

struct Model {
  const Format* format = Format::TfLite;
  std::string description;
  EntityTable<Subgraph> subgraphs;
  EntityTable<Buffer> buffers;
  /// As in the file, unused ones too. A save adds those of new operators.
  std::vector<OperatorCodePtr> operatorCodes;
  std::vector<Signature> signatures;
  std::vector<Metadata> metadata;
  std::vector<BufferId> metadataBuffers;
  Appendix appendix;
  Record rest;
  /// Where the file holds content newer than the schema, which only a save of the unedited model can keep.
  std::vector<std::string> unknownContent;
  Bytes patchedFile;  ///< what a format that patches has read

  const Dialect& dialect() const { return format->dialect; }

  /// These fail when the entity does not exist.
  const Tensor& operator[](TensorRef ref) const { return subgraphs[ref.subgraph].tensors[ref.id]; }
  const Operator& operator[](OperatorRef ref) const { return subgraphs[ref.subgraph].operators[ref.id]; }
  Tensor& edit(TensorRef ref) { return subgraphs.edit(ref.subgraph).tensors.edit(ref.id); }
  Operator& edit(OperatorRef ref) { return subgraphs.edit(ref.subgraph).operators.edit(ref.id); }

  const Tensor* find(TensorRef ref) const;
  const Operator* find(OperatorRef ref) const;

  /// The first subgraph. Fails when there is none.
  SubgraphId mainSubgraph() const;
  /// The tensor's bytes as stored; empty for a tensor that is computed.
  Bytes storedData(const Tensor& tensor) const;
  bool isConstant(const Tensor& tensor) const;
  /// The content of the first metadata entry of that name.
  std::optional<Bytes> findMetadata(std::string_view name) const;
};

/// An immutable snapshot, safe to hand to another thread.
using ModelPtr = std::shared_ptr<const Model>;

}  // namespace flatlens
