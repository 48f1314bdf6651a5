#include "core/base/file_window.h"

#include <system_error>

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/system.h"

namespace flatlens {

FileWindow::FileWindow(const std::string& path) : path_(path), guard_({path}), descriptor_(os::openToRead(path)) {
  if (descriptor_ < 0) fail("cannot read {}: {}", path, std::generic_category().message(errno));
  size_ = std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0);
}

FileWindow::~FileWindow() { close(descriptor_); }

Bytes FileWindow::read(uint64_t offset, uint64_t count) const {
  Bytes bytes = Bytes::allocate(std::min(count, size_ - std::min(offset, size_)));
  for (size_t done = 0; done < bytes.size();) {
    const int64_t got = os::readAt(descriptor_, bytes.writable() + done, bytes.size() - done, offset + done);
    if (got <= 0)
      fail("cannot read {}: {}", path_, got == 0 ? "it has become shorter" : std::generic_category().message(errno));
    done += got;
  }
  return bytes;
}

}  // namespace flatlens
