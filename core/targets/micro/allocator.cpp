#include "core/targets/micro/allocator.h"

#include "core/model/declared_size.h"
#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "core/ops/state_names.h"

namespace flatlens {
namespace {

constexpr int bufferAlignment = 16;

int64_t roundedUp(int64_t bytes, int64_t alignment) { return (bytes + alignment - 1) / alignment * alignment; }

bool namesVariable(const Operator& op) {
  const OpSpec& spec = opSpec(op);
  return spec.has(Trait::OnVariable) && spec.has(Trait::NamesState) && !op.outputs.empty() &&
         op.options.is(spec.options);
}

}  // namespace

MicroAllocator::MicroAllocator(const Model& model, const Target& target)
    : model_(model), word_(target.processor == Processor::X64 ? 8 : 4) {
  std::vector<std::pair<OperatorRef, KernelMemory>> kernels;
  std::set<std::string> names;
  for (const SubgraphId id : model.subgraphs.ids())
    for (const OperatorId opId : model.subgraphs[id].order) {
      const OperatorRef ref{id, opId};
      if (namesVariable(model[ref])) names.insert(stateName(model[ref]));
      if (auto memory = kernelMemory({model, ref}, target))
        kernels.emplace_back(ref, std::move(*memory));
      else
        unknownKernels.emplace(model[ref].type());
    }

  // The allocator's own objects. The Python package has the recording kind, and is built with compression.
  keep(recordBytes, {bySize(104 + 72 + 272, 36 + 44 + 36), word_});
  if (!names.empty()) {
    keep(recordBytes, {bySize(16, 12), bufferAlignment});
    keep(recordBytes, {bySize(40, 20) * std::ssize(names), bufferAlignment});
  }
  keep(recordBytes, {bySize(16, 8) + bySize(24, 8) * std::ssize(model.subgraphs), word_});
  for (const SubgraphId id : model.subgraphs.ids())
    keep(recordBytes,
         {word_ * (3 * std::ssize(model.subgraphs[id].tensors) + 8 * std::ssize(model.subgraphs[id].order)), word_});
  for (const auto& [ref, memory] : kernels)
    if (memory.options.bytes > 0) keep(recordBytes, memory.options);
  for (const auto& [ref, memory] : kernels)
    for (const int64_t bytes : memory.state) keep(kernelBytes, {bytes, bufferAlignment});
  for (const auto& [ref, memory] : kernels) prepare(ref, memory);
}

void MicroAllocator::keep(int64_t& part, RecordSize record) {
  part += roundedUp(tail() + record.bytes, record.alignment) - tail();
}

void MicroAllocator::borrow(RecordSize record) {
  temporaryEnd_ = roundedUp(temporaryEnd_, record.alignment) + record.bytes;
  setupPeakBytes = std::max(setupPeakBytes, temporaryEnd_ + tail());
}

std::vector<RecordSize> MicroAllocator::tensorRecords(const Tensor& tensor) const {
  std::vector<RecordSize> records{{8 * int64_t{word_}, word_}};
  if (tensor.quantization.isAffine() && !tensor.quantization.zeroPoints.empty())
    records.insert(records.end(), {{3 * int64_t{word_}, word_}, {4 + 4 * std::ssize(tensor.quantization.scales)}});
  return records;
}

void MicroAllocator::prepare(OperatorRef ref, const KernelMemory& memory) {
  temporaryEnd_ = requestBytes();
  // What a kernel keeps may lie over the end of its last temporary record: the axis and the zero points, or
  // without them the second half of the tensor. Neither is read again.
  int64_t spareBytes = 0;
  for (const KernelMemory::Request& request : memory.requests) {
    if (!request.viewed) {
      keep(kernelBytes, {request.keptBytes, bufferAlignment});
      setupPeakBytes = std::max(setupPeakBytes, temporaryEnd_ - spareBytes + tail());
      continue;
    }
    const std::vector<RecordSize> records = tensorRecords(*request.viewed);
    for (const RecordSize record : records) borrow(record);
    spareBytes = records.size() > 1 ? word_ + records.back().bytes : 4 * word_;
  }
  allocateVariable({model_, ref});
  for (const int64_t bytes : memory.scratch) scratch.emplace_back(ref, bytes);
}

/// A resource variable gets its room from the first assignment through a handle of the same subgraph.
void MicroAllocator::allocateVariable(const DeclaredOp& op) {
  if (namesVariable(op.op)) handles_[{&op.subgraph, op.op.outputs[0]}] = stateName(op.op);
  if (!opSpec(op.op).has(Trait::WritesState) || !op.hasInput(1)) return;
  const auto handle = handles_.find({&op.subgraph, op.op.inputs[0]});
  if (handle != handles_.end() && variables_.insert(handle->second).second)
    keep(variableBytes, {declaredBytes(op.input(1)), bufferAlignment});
}

void MicroAllocator::finish(int64_t plannedBuffers, std::span<const int64_t> variables) {
  if (!scratch.empty()) keep(recordBytes, {word_ * std::ssize(scratch), word_});
  for (const int64_t bytes : variables) keep(variableBytes, {bytes, bufferAlignment});

  int64_t buffers = std::ssize(scratch);
  for (const SubgraphId id : model_.subgraphs.ids()) buffers += std::ssize(model_.subgraphs[id].tensors);
  temporaryEnd_ = requestBytes() + word_ * std::ssize(model_.subgraphs) + bySize(32, 24) * buffers;
  constexpr int64_t plannerBytesEach = 40;
  borrow({roundedUp(plannerBytesEach * plannedBuffers, bufferAlignment), bufferAlignment});

  const Subgraph& main = model_.subgraphs[model_.mainSubgraph()];
  for (const auto* ports : {&main.inputs, &main.outputs}) {
    keep(recordBytes, {word_ * std::ssize(*ports), bufferAlignment});
    for (const TensorId port : *ports)
      if (const Tensor* tensor = main.tensors.find(port))
        for (const RecordSize record : tensorRecords(*tensor)) keep(recordBytes, record);
  }
  keep(recordBytes, {0, bufferAlignment});
  setupPeakBytes = roundedUp(setupPeakBytes, bufferAlignment);
}

}  // namespace flatlens
