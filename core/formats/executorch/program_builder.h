#pragma once

#include <functional>

#include "core/formats/executorch/program_file.h"
#include "core/model/model.h"
#include "core/schema/flexbuffer.h"

namespace flatlens::et {

/// What the readers of methods and of delegates share.
class ProgramBuilder {
 public:
  explicit ProgramBuilder(const ProgramFile& file) : file(file) {}

  const ProgramFile& file;
  Model model;

  OperatorCodePtr code(std::string_view type);
  /// Gives the tensor the start of those bytes, or all if they are too few.
  void setData(Tensor& tensor, const NamedBytes& bytes);
  /// Those under the key, if there are any. The tensor keeps the key.
  void setNamedData(Tensor& tensor, std::string_view key);
  void append(SubgraphId subgraph, Operator op);
  /// Counts work that a small file could ask for again and again, and fails past a limit.
  void spend(uint64_t items);

 private:
  std::map<std::string, OperatorCodePtr, std::less<>> codes_;
  std::map<std::pair<const uint8_t*, size_t>, BufferId> buffers_;
  uint64_t spent_ = 0;
};

/// An operator's custom options, which `fill` writes as the entries of a map.
Bytes argumentMap(const std::function<void(flexbuffers::Builder&)>& fill);

}  // namespace flatlens::et
