#include "core/base/base64.h"

extern "C" {
#include <b64/cencode.h>
}

namespace flatlens {

std::string base64(const Bytes& content) {
  std::string code(2 * content.size() + 8, '\0');
  base64_encodestate state;
  base64_init_encodestate(&state);
  const int length = base64_encode_block(content.text().data(), static_cast<int>(content.size()), code.data(), &state);
  code.resize(length + base64_encode_blockend(code.data() + length, &state));
  std::erase(code, '\n');
  return code;
}

}  // namespace flatlens
