#pragma once

#include "core/ops/custom_options_map.h"
#include "core/ops/op_context.h"

namespace flatlens::et {

/// Stands in an operator's custom options for an argument that a run computes, and that comes in as that input.
std::string inputMention(size_t input);

/// Those of an operator's arguments that are no tensors, by name. Asking for a missing one fails.
class Arguments {
 public:
  explicit Arguments(const OpContext& op) : op_(op), map_(customOptionsMap(op.op())) {}

  bool has(const char* name) const { return !map_[name].IsNull(); }
  bool isReal(const char* name) const;
  double real(const char* name) const { return realOf(given(name)); }
  int64_t integer(const char* name) const { return integerOf(given(name)); }
  int64_t integer(const char* name, int64_t usual) const { return has(name) ? integer(name) : usual; }
  std::string text(const char* name) const { return map_[name].AsString().str(); }
  /// One number counts as a list of one, and none as an empty list.
  std::vector<int64_t> integers(const char* name) const;
  std::vector<double> reals(const char* name) const;
  /// The inputs that a list of tensors consists of; -1 for a gap.
  std::vector<int> inputs(const char* name) const;

 private:
  flexbuffers::Reference given(const char* name) const;
  std::vector<flexbuffers::Reference> items(const char* name) const;
  double realOf(const flexbuffers::Reference& item) const;
  int64_t integerOf(const flexbuffers::Reference& item) const;

  const OpContext& op_;
  flexbuffers::Map map_;
};

}  // namespace flatlens::et
