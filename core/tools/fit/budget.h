#pragma once

#include <optional>
#include <string_view>

#include "core/formats/model_file.h"
#include "core/model/problem.h"
#include "core/targets/target.h"

namespace flatlens {

/// What a device has room for.
struct Budget {
  std::optional<int64_t> arenaBytes;
  std::optional<int64_t> fileBytes;     ///< with the weights in other files
  const Target* target = &microTarget;  ///< whose arena is meant
};

/// "65536", "64K", "64KiB" or "1.5M". K, M and G are powers of 1024, however they are spelled.
int64_t parseByteSize(std::string_view text);

/// An error for each limit that the model exceeds, or cannot be shown to keep.
std::vector<Problem> checkBudget(const ModelFile& file, const Budget& budget);

}  // namespace flatlens
