#include "core/base/files.h"

#include <filesystem>
#include <list>
#include <map>
#include <mutex>
#include <random>
#include <utility>

#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/mapped_files.h"
#include "core/base/system.h"

namespace flatlens {
namespace {

namespace fs = std::filesystem;

struct Input {
  std::string path;
  const InputFiles* holder;  ///< null for the command
};

std::mutex inputsMutex;
std::multimap<std::pair<dev_t, ino_t>, Input> inputs;
std::atomic<bool> readsAreInputs = false;

void addInput(const std::string& path, const InputFiles* holder) {
  const std::scoped_lock lock(inputsMutex);
  if (struct stat status{}; stat(path.c_str(), &status) == 0)
    inputs.insert({{status.st_dev, status.st_ino}, {path, holder}});
}

void forgetInputs(const InputFiles* holder) {
  const std::scoped_lock lock(inputsMutex);
  std::erase_if(inputs, [&](const auto& input) { return input.second.holder == holder; });
}

/// The path is asked again, since a new file may get the number of a deleted one.
bool isInput(const std::string& path, const struct stat& status) {
  const std::scoped_lock lock(inputsMutex);
  const auto [first, last] = inputs.equal_range({status.st_dev, status.st_ino});
  std::error_code error;
  return std::any_of(first, last, [&](const auto& input) { return fs::equivalent(input.second.path, path, error); });
}

/// It holds only until the file is written again, which keeps its attributes.
std::string noteFor(const std::string& kind, const struct stat& status) {
  return fmt::format("{} {} {}", kind, status.st_size, os::modificationTime(status));
}

bool isEarlierOutput(const FileContent& file, const struct stat& status) {
  if (os::readNote(file.path) == noteFor(file.kind->name, status)) return true;
  const Bytes present = readIfPresent(file.path).value_or(Bytes());
  if (present.empty() || (file.kind->recognizes && file.kind->recognizes(present))) return true;
  std::string_view rest = present.text();
  for (const Bytes& piece : file.pieces) {
    if (!rest.starts_with(piece.text())) return false;
    rest.remove_prefix(piece.size());
  }
  return rest.empty();
}

std::string lastSystemError() { return std::generic_category().message(errno); }

Bytes contentOf(const std::string& path) {
  const int descriptor = os::openToRead(path);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(descriptor < 0 ? nullptr : fdopen(descriptor, "rb"), std::fclose);
  struct stat before {};
  if (!file || fstat(fileno(file.get()), &before) != 0) fail("cannot read {}: {}", path, lastSystemError());
  require(!S_ISDIR(before.st_mode), "cannot read {}: it is a folder", path);
  if (static_cast<uint64_t>(before.st_size) > limits::largestFileReadWhole) return mapFile(fileno(file.get()), path);
  // A pipe has no size, so the block grows until a read falls short.
  Bytes block = Bytes::allocate(before.st_size + 1);
  os::preferLargePages(block.writable(), block.size());
  size_t size = 0;
  while ((size += std::fread(block.writable() + size, 1, block.size() - size, file.get())) == block.size()) {
    Bytes larger = Bytes::allocate(2 * size);
    std::memcpy(larger.writable(), block.data(), size);
    block = larger;
  }
  struct stat after {};
  if (std::ferror(file.get()) || fstat(fileno(file.get()), &after) != 0)
    fail("cannot read {}: {}", path, lastSystemError());
  require(!S_ISREG(before.st_mode) || noteFor({}, before) == noteFor({}, after),
          "cannot read {}: another program is writing it", path);
  return block.slice(0, size);
}

/// A link stays, and the file that it leads to is written.
fs::path placeOf(fs::path path) {
  constexpr int mostLinks = 40;
  std::error_code error;
  for (int links = 0; links < mostLinks && fs::is_symlink(path, error); ++links)
    path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

}  // namespace

Bytes readFile(const std::string& path) {
  if (readsAreInputs) addInput(path, nullptr);
  return contentOf(path);
}

std::optional<Bytes> readIfPresent(const std::string& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) ? std::optional(contentOf(path)) : std::nullopt;
}

InputFiles::InputFiles(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) addInput(path, this);
}

InputFiles::~InputFiles() { forgetInputs(this); }

void treatReadFilesAsInputs(bool enabled) {
  readsAreInputs = enabled;
  forgetInputs(nullptr);
  if (enabled) addInput("/dev/stdin", nullptr);
}

void requireReplaceable(const FileContent& file) {
  const std::string& path = file.path;
  require(!path.empty() && path.find('\0') == std::string::npos, "cannot write '{}': no file can have that name", path);
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return require(errno == ENOENT, "cannot write {}: {}", path, lastSystemError());
  require(S_ISREG(status.st_mode), "cannot write {}: it is {}", path,
          S_ISDIR(status.st_mode) ? "a folder" : "a device or a pipe");
  if (access(path.c_str(), W_OK) != 0) fail("cannot write {}: {}", path, lastSystemError());
  if (file.isUpdate) return;
  require(!isInput(path, status), "cannot write {}: it is one of the inputs, and would be lost; write elsewhere", path);
  require(!file.kind || isEarlierOutput(file, status),
          "cannot write {}: a file with other content is in the way; remove it, or write elsewhere", path);
}

StagedFile::StagedFile(const FileContent& target)
    : name_(target.path), kind_(target.kind ? target.kind->name : ""), place_(placeOf(target.path).string()) {
  requireReplaceable(target);
  struct stat former {};
  const bool replaces = stat(place_.c_str(), &former) == 0;
  do {
    temporary_ = fs::path(place_).replace_filename(fmt::format(".flatlens-{:08x}", std::random_device()())).string();
    descriptor_ = os::createToWrite(temporary_, replaces ? 0600 : 0666);
  } while (descriptor_ < 0 && errno == EEXIST);
  check(descriptor_ >= 0);
  if (replaces) os::takeOwnerAndMode(descriptor_, former);
}

StagedFile::~StagedFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void StagedFile::check(bool done) const {
  if (!done) fail("cannot write {}: {}", name_, lastSystemError());
}

void StagedFile::write(std::string_view content) {
  for (std::string_view rest = content; !rest.empty();) {
    const ssize_t count = ::write(descriptor_, rest.data(), rest.size());
    const int cause = errno;
    requireUnchanged(content);
    errno = cause;
    check(count >= 0 || cause == EINTR);
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void StagedFile::commit() {
  if (readsAreInputs) requireMappedFilesUnchanged();
  struct stat status {};
  check(os::flushToDisk(descriptor_) && fstat(descriptor_, &status) == 0);
  if (!kind_.empty()) os::writeNote(descriptor_, noteFor(kind_, status));
  close(std::exchange(descriptor_, -1));
  check(os::moveOver(temporary_, place_));
  temporary_.clear();
}

void writeFiles(std::span<const FileContent> files, const Progress& progress) {
  double total = 0;
  double written = 0;
  std::list<StagedFile> staged;
  for (const FileContent& content : files) {
    staged.emplace_back(content);
    for (const Bytes& piece : content.pieces) total += piece.size();
  }
  for (size_t index = 0; StagedFile & file : staged) {
    for (const Bytes& piece : files[index++].pieces) {
      forEachChunk(piece, [&](std::string_view chunk) {
        file.write(chunk);
        written += chunk.size();
        progress.report(written / total);
      });
    }
  }
  for (StagedFile& file : staged) file.commit();
}

void writeFile(const std::string& path, std::span<const Bytes> pieces, const Progress& progress) {
  writeFiles(std::array{FileContent{path, pieces}}, progress);
}

void writeFile(const std::string& path, const Bytes& content) { writeFile(path, std::span(&content, 1)); }

}  // namespace flatlens
