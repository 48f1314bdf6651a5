#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/model/id.h"
#include "core/tensor/array.h"

namespace flatlens {

struct ResourceVariable {
  std::string container;
  std::string name;
  ArrayPtr value;  ///< null before the first assignment
};

struct HashTable {
  Array keys;
  Array values;
  std::unordered_map<std::string_view, int64_t> positions;  ///< by the bytes of a key in `keys`
};

/// The state that outlives an invocation. A copy is cheap and independent.
struct Resources {
  std::vector<ResourceVariable> variables;                     ///< a handle is an index here
  std::map<int32_t, std::shared_ptr<const HashTable>> tables;  ///< null before the import
  std::map<TensorRef, ArrayPtr> variableTensors;               ///< absent before the first write
  std::map<OperatorRef, ArrayPtr> kernelStates;     ///< what a kernel keeps for itself; absent before its first run
  std::map<OperatorRef, uint64_t> randomPositions;  ///< how far each random operator is in its stream
};

}  // namespace flatlens
