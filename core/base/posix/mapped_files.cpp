#include "core/base/mapped_files.h"

#include <atomic>
#include <csignal>
#include <mutex>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"

namespace flatlens {
namespace {

bool operator==(const timespec& a, const timespec& b) { return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec; }

/// These are used again but never freed, since the signal handler can take no lock.
struct Mapping {
  Mapping* next = nullptr;
  std::atomic<char*> start = nullptr;
  std::atomic<size_t> size = 0;  ///< zero while it is unused
  std::atomic<bool> changed = false;
  int descriptor = -1;
  struct stat opened {};
  std::string path;

  bool holds(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start.load()) < size;
  }

  bool hasChanged() {
    struct stat now {};
    struct stat named {};
    if (size == 0 || changed) return size != 0;
    if (fstat(descriptor, &now) != 0 || now.st_size != opened.st_size || now.st_mtim != opened.st_mtim)
      return changed = true;
    // `cp -p` can put the old time back. It cannot hide the change of status, but renaming and linking make one too.
    if (now.st_ctim != opened.st_ctim && now.st_nlink == opened.st_nlink && stat(path.c_str(), &named) == 0 &&
        named.st_ino == opened.st_ino)
      return changed = true;
    opened = now;
    return false;
  }
};

[[noreturn]] void failChanged(const std::string& path) {
  fail("another program changed {} while it was open; open it again", path);
}

std::atomic<Mapping*> mappings = nullptr;
std::mutex mappingsMutex;
std::string changedAndClosed;  ///< the path of the last such file
struct sigaction formerBusAction;

Mapping* mappingAt(const void* address) {
  Mapping* mapping = mappings;
  while (mapping && !mapping->holds(address)) mapping = mapping->next;
  return mapping;
}

void onBusError(int signal, siginfo_t* info, void* /*context*/) {
  const bool isFault = info->si_code > 0;
  if (Mapping* mapping = isFault ? mappingAt(info->si_addr) : nullptr) {
    mapping->changed = true;
    if (mmap(mapping->start, mapping->size, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
      return;
  }
  sigaction(signal, &formerBusAction, nullptr);
  if (!isFault) std::raise(signal);
}

Mapping& unusedMapping() {
  for (Mapping* mapping = mappings; mapping; mapping = mapping->next)
    if (mapping->size == 0) return *mapping;
  if (!mappings) {
    struct sigaction action {};
    action.sa_sigaction = onBusError;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, &formerBusAction);
  }
  return *(mappings = new Mapping{mappings});
}

}  // namespace

Bytes mapFile(int descriptor, const std::string& path) {
  const std::scoped_lock lock(mappingsMutex);
  Mapping& mapping = unusedMapping();
  fstat(descriptor, &mapping.opened);
  void* start = mmap(nullptr, mapping.opened.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) fail("cannot read {}: {}", path, std::generic_category().message(errno));
  mapping.descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  mapping.path = path;
  mapping.changed = false;
  mapping.start = static_cast<char*>(start);
  mapping.size = mapping.opened.st_size;
  const auto unmap = [&mapping](const uint8_t*) {
    const std::scoped_lock unmapping(mappingsMutex);
    if (mapping.hasChanged()) changedAndClosed = mapping.path;
    munmap(mapping.start, mapping.size.exchange(0));
    close(mapping.descriptor);
  };
  return {std::shared_ptr<const uint8_t>(static_cast<const uint8_t*>(start), unmap), mapping.size};
}

void forEachChunk(const Bytes& bytes, const std::function<void(std::string_view chunk)>& visit) {
  constexpr size_t chunkBytes = size_t{8} << 20;
  for (size_t offset = 0; offset < bytes.size(); offset += chunkBytes) {
    const std::string_view chunk = bytes.text().substr(offset, chunkBytes);
    visit(chunk);
    // Dropping pages would wipe any other memory.
    const size_t lead = reinterpret_cast<uintptr_t>(chunk.data()) % sysconf(_SC_PAGESIZE);
    const std::scoped_lock lock(mappingsMutex);
    if (mappingAt(chunk.data())) madvise(const_cast<char*>(chunk.data() - lead), lead + chunk.size(), MADV_DONTNEED);
  }
}

bool anyMappedFileChanged() {
  if (!mappings) return false;
  const std::scoped_lock lock(mappingsMutex);
  Mapping* mapping = mappings;
  while (mapping && !mapping->hasChanged()) mapping = mapping->next;
  return mapping != nullptr;
}

void requireUnchanged(std::string_view bytes) {
  const std::scoped_lock lock(mappingsMutex);
  if (Mapping* mapping = mappingAt(bytes.data()); mapping && mapping->hasChanged()) failChanged(mapping->path);
}

void requireMappedFilesUnchanged(bool closedOnesToo) {
  const std::scoped_lock lock(mappingsMutex);
  for (Mapping* mapping = mappings; mapping; mapping = mapping->next)
    if (mapping->hasChanged()) failChanged(mapping->path);
  if (closedOnesToo && !changedAndClosed.empty()) failChanged(changedAndClosed);
}

}  // namespace flatlens
