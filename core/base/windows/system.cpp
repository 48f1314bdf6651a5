// The program's manifest makes UTF-8 the code page of narrow paths and arguments.

#include "core/base/system.h"

#include <algorithm>
#include <codecvt>

#include <fcntl.h>
#include <io.h>
#include <windows.h>

namespace flatlens::os {
namespace {

bool succeeded(BOOL result) {
  if (result == 0) errno = GetLastError() == ERROR_DISK_FULL ? ENOSPC : EACCES;
  return result != 0;
}

}  // namespace

void prepareProcess() {
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(fileno(stream), _O_BINARY);
  SetConsoleOutputCP(CP_UTF8);
}

/// Windows gives large pages only to a privileged user.
void preferLargePages(void* /*start*/, size_t /*size*/) {}

void releaseZeroPages(void* /*start*/, size_t /*size*/) {}

/// Its heap does so by itself.
void releaseFreeMemory() {}

bool isTerminal(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(reinterpret_cast<HANDLE>(_get_osfhandle(fileno(stream))), &mode) != 0;
}

bool hasArmDotProduct() { return false; }

/// None is built for Windows.
void* loadPlugin(const std::string& /*name*/, const char* /*entry*/) { return nullptr; }

int openToRead(const std::string& path) { return _open(path.c_str(), _O_RDONLY | _O_BINARY | _O_NOINHERIT); }

int createToWrite(const std::string& path, int mode) {
  return _open(path.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT, mode & (_S_IREAD | _S_IWRITE));
}

int64_t readAt(int descriptor, void* buffer, size_t count, uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  DWORD got = 0;
  const auto file = reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));
  return succeeded(ReadFile(file, buffer, static_cast<DWORD>(std::min<size_t>(count, 1 << 30)), &got, &place))
             ? int64_t{got}
             : -1;
}

bool flushToDisk(int descriptor) { return _commit(descriptor) == 0; }

bool moveOver(const std::string& from, const std::string& to) {
  return succeeded(MoveFileExA(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
}

std::string modificationTime(const struct stat& status) { return std::to_string(status.st_mtime); }

// A new file inherits its folder's rights, and earlier outputs are told by their content.
void takeOwnerAndMode(int /*descriptor*/, const struct stat& /*former*/) {}
std::string readNote(const std::string& /*path*/) { return {}; }
void writeNote(int /*descriptor*/, const std::string& /*note*/) {}

}  // namespace flatlens::os

// GCC 12.2 converts between std::filesystem::path and std::string by the C locale, which msvcrt cannot set to UTF-8
// (GCC bug 95048). These take the place of that conversion in the static standard library.
namespace std {

using PathConversion = codecvt<wchar_t, char, mbstate_t>;

static const PathConversion& utf8Conversion() {
  static const codecvt_utf8_utf16<wchar_t> conversion;
  return conversion;
}

codecvt_base::result PathConversion::do_out(mbstate_t& state, const wchar_t* from, const wchar_t* fromEnd,
                                            const wchar_t*& fromNext, char* to, char* toEnd, char*& toNext) const {
  return utf8Conversion().out(state, from, fromEnd, fromNext, to, toEnd, toNext);
}

codecvt_base::result PathConversion::do_in(mbstate_t& state, const char* from, const char* fromEnd,
                                           const char*& fromNext, wchar_t* to, wchar_t* toEnd, wchar_t*& toNext) const {
  return utf8Conversion().in(state, from, fromEnd, fromNext, to, toEnd, toNext);
}

int PathConversion::do_length(mbstate_t& state, const char* from, const char* end, size_t most) const {
  return utf8Conversion().length(state, from, end, most);
}
int PathConversion::do_encoding() const noexcept { return 0; }
int PathConversion::do_max_length() const noexcept { return 4; }

}  // namespace std
