// Windows keeps other programs from writing to a file that is open like this, so none can change.

#include "core/base/mapped_files.h"

#include <system_error>

#include <windows.h>

#include "core/base/error.h"

namespace flatlens {

Bytes mapFile(int /*descriptor*/, const std::string& path) {
  const HANDLE file = CreateFileA(path.c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr);
  const HANDLE mapping = CreateFileMappingA(file, nullptr, PAGE_READONLY, 0, 0, nullptr);
  const void* start = file == INVALID_HANDLE_VALUE ? nullptr : MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
  const DWORD cause = GetLastError();
  const std::shared_ptr<const uint8_t> data(static_cast<const uint8_t*>(start), [file, mapping](const uint8_t* view) {
    UnmapViewOfFile(view);
    CloseHandle(mapping);
    CloseHandle(file);
  });
  require(start != nullptr, "cannot read {}: {}", path, std::system_category().message(static_cast<int>(cause)));
  LARGE_INTEGER size{};
  GetFileSizeEx(file, &size);
  return {data, static_cast<size_t>(size.QuadPart)};
}

void forEachChunk(const Bytes& bytes, const std::function<void(std::string_view chunk)>& visit) {
  constexpr size_t chunkBytes = size_t{8} << 20;
  for (size_t offset = 0; offset < bytes.size(); offset += chunkBytes) visit(bytes.text().substr(offset, chunkBytes));
}

bool anyMappedFileChanged() { return false; }
void requireUnchanged(std::string_view /*bytes*/) {}
void requireMappedFilesUnchanged(bool /*closedOnesToo*/) {}

}  // namespace flatlens
