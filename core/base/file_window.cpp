#include "core/base/file_window.h"

#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.h"

namespace flatlens {

FileWindow::FileWindow(const std::string& path)
    : path_(path), guard_({path}), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail("cannot read {}: {}", path, std::generic_category().message(errno));
  size_ = std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0);
}

FileWindow::~FileWindow() { close(descriptor_); }

Bytes FileWindow::read(uint64_t offset, uint64_t count) const {
  Bytes bytes = Bytes::allocate(std::min(count, size_ - std::min(offset, size_)));
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t got =
        pread(descriptor_, bytes.writable() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    if (got <= 0)
      fail("cannot read {}: {}", path_, got == 0 ? "it has become shorter" : std::generic_category().message(errno));
    done += got;
  }
  return bytes;
}

}  // namespace flatlens
