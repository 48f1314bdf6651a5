#pragma once

#include <map>
#include <set>

#include "core/targets/micro/kernel_memory.h"

// What TFLite Micro's interpreter takes from its arena, step by step.
namespace flatlens {

/// The arena has a head for activations and scratch buffers, and a tail for all that lasts. While the interpreter
/// sets itself up, temporary records stand where the head will be.
class MicroAllocator {
 public:
  /// Goes through all that comes before the memory plan. Fails on custom options that cannot be read.
  MicroAllocator(const Model& model, const Target& target);

  /// Goes on to the end, given the plan. `variables` are the sizes of the variable tensors that are not in it.
  void finish(int64_t plannedBuffers, std::span<const int64_t> variables);

  std::vector<std::pair<OperatorRef, int64_t>> scratch;  ///< in the order of asking
  std::set<std::string> unknownKernels;                  ///< the types whose needs are left out
  /// The three parts of the tail, with their padding.
  int64_t recordBytes = 0;
  int64_t kernelBytes = 0;
  int64_t variableBytes = 0;
  int64_t setupPeakBytes = 0;

 private:
  int64_t tail() const { return recordBytes + kernelBytes + variableBytes; }
  int64_t bySize(int64_t host, int64_t device) const { return word_ == 8 ? host : device; }
  /// The list of scratch requests, with room for those of one more operator.
  int64_t requestBytes() const { return bySize(16, 12) * (12 + std::ssize(scratch)); }
  std::vector<RecordSize> tensorRecords(const Tensor& tensor) const;
  void keep(int64_t& part, RecordSize record);
  void borrow(RecordSize record);
  void prepare(OperatorRef ref, const KernelMemory& memory);
  void allocateVariable(const DeclaredOp& op);

  const Model& model_;
  int word_;
  int64_t temporaryEnd_ = 0;
  std::map<std::pair<const Subgraph*, TensorId>, std::string> handles_;
  std::set<std::string> variables_;
};

}  // namespace flatlens
