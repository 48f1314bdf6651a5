#pragma once

#include <string>
#include <vector>

#include "core/base/bytes.h"

namespace flatlens {

struct ZipMember {
  std::string name;
  Bytes content;
};

/// Every file in the archive, in order. Their total size is held to `limits::archiveBytes`.
std::vector<ZipMember> readZip(const Bytes& archive);

/// Members are stored, not deflated, with a fixed date, so equal members give equal bytes.
Bytes writeZip(const std::vector<ZipMember>& members);

}  // namespace flatlens
