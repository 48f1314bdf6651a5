#include "core/base/system.h"

#include <filesystem>
#include <memory>
#include <tuple>

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/posix/child_process.h"

namespace flatlens::os {
namespace {

constexpr auto noteAttribute = "user.flatlens.output";

}  // namespace

void prepareProcess() {
  // Each operator allocates its outputs and frees its inputs. By default glibc hands such blocks back to the system,
  // and the page faults of getting them again cost more than the arithmetic.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

void preferLargePages(void* start, size_t size) {
  constexpr size_t page = 2 << 20;
  if (std::align(page, page, start, size)) madvise(start, size / page * page, MADV_HUGEPAGE);
}

void releaseZeroPages(void* start, size_t size) {
  const size_t page = getpagesize();
  if (std::align(page, page, start, size)) madvise(start, size / page * page, MADV_DONTNEED);
}

void releaseFreeMemory() { malloc_trim(0); }

bool isTerminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

bool hasArmDotProduct() {
#ifdef __aarch64__
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

void* loadPlugin(const std::string& name, const char* entry) {
  const std::filesystem::path path = besideThisProgram(name + ".so");
  if (!std::filesystem::exists(path)) return nullptr;
  void* plugin = dlopen(path.c_str(), RTLD_LAZY);
  void* found = plugin ? dlsym(plugin, entry) : nullptr;
  if (!found) fail("{} cannot be loaded: {}", path.string(), dlerror());
  return found;
}

int openToRead(const std::string& path) { return open(path.c_str(), O_RDONLY | O_CLOEXEC); }

int createToWrite(const std::string& path, int mode) {
  return open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

int64_t readAt(int descriptor, void* buffer, size_t count, uint64_t offset) {
  return pread(descriptor, buffer, count, static_cast<off_t>(offset));
}

bool flushToDisk(int descriptor) { return fdatasync(descriptor) == 0; }

bool moveOver(const std::string& from, const std::string& to) { return rename(from.c_str(), to.c_str()) == 0; }

std::string modificationTime(const struct stat& status) {
  return fmt::format("{}.{}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

void takeOwnerAndMode(int descriptor, const struct stat& former) {
  std::ignore = fchown(descriptor, geteuid() == 0 ? former.st_uid : geteuid(), former.st_gid);
  fchmod(descriptor, former.st_mode & 0777);
}

std::string readNote(const std::string& path) {
  std::string note(256, '\0');
  note.resize(std::max<ssize_t>(getxattr(path.c_str(), noteAttribute, note.data(), note.size()), 0));
  return note;
}

void writeNote(int descriptor, const std::string& note) {
  fsetxattr(descriptor, noteAttribute, note.data(), note.size(), 0);
}

}  // namespace flatlens::os
