// The start of the AppImage. It unpacks the SquashFS image behind it into the user's cache once, and runs that, so it
// needs no FUSE. `--appimage-extract` and `--appimage-offset` work as with any AppImage.

#include <climits>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <vector>

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

extern "C" {
#include <squashfuse/squashfuse.h>
}

namespace {

namespace fs = std::filesystem;

void check(sqfs_err status) {
  if (status != SQFS_OK) throw std::runtime_error("the AppImage is cut short or damaged");
}

size_t imageOffset(const fs::path& self) {
  Elf64_Ehdr header{};
  std::ifstream(self, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header);
  return header.e_shoff + size_t{header.e_shnum} * header.e_shentsize;
}

void unpackEntry(sqfs& image, sqfs_inode& inode, const fs::path& path) {
  if (S_ISDIR(inode.base.mode)) {
    fs::create_directories(path);
  } else if (S_ISLNK(inode.base.mode)) {
    std::vector<char> target(PATH_MAX);
    size_t size = target.size();
    check(sqfs_readlink(&image, &inode, target.data(), &size));
    fs::remove(path);
    fs::create_symlink(target.data(), path);
  } else {
    std::vector<char> content(inode.xtra.reg.file_size);
    sqfs_off_t size = std::ssize(content);
    if (size > 0) check(sqfs_read_range(&image, &inode, 0, &size, content.data()));
    if (!std::ofstream(path, std::ios::binary).write(content.data(), size).flush())
      throw std::runtime_error("cannot write " + path.string());
    fs::permissions(path, static_cast<fs::perms>(inode.base.mode & 0777));
  }
}

void unpack(const fs::path& self, const fs::path& folder) {
  sqfs image{};
  sqfs_traverse walk{};
  check(sqfs_open_image(&image, self.c_str(), imageOffset(self)));
  check(sqfs_traverse_open(&walk, &image, sqfs_inode_root(&image)));
  fs::create_directories(folder);
  sqfs_err status = SQFS_OK;
  while (sqfs_traverse_next(&walk, &status)) {
    if (walk.dir_end) continue;
    sqfs_inode inode{};
    check(sqfs_inode_get(&image, &inode, walk.entry.inode));
    unpackEntry(image, inode, folder / walk.path);
  }
  check(status);
}

fs::path unpackedOnce(const fs::path& self) {
  const char *cache = std::getenv("XDG_CACHE_HOME"), *home = std::getenv("HOME");
  const bool hasCache = cache && *cache;
  if (!hasCache && !home) throw std::runtime_error("set HOME or XDG_CACHE_HOME, or use --appimage-extract");
  fs::path folder = (hasCache ? fs::path(cache) : fs::path(home) / ".cache") / "flatlens" / "appimage-" IMAGE_DIGEST;
  if (fs::exists(folder)) return folder;
  // Another start may be doing the same, and the first to finish wins.
  const fs::path partial = folder.string() + "." + std::to_string(getpid());
  unpack(self, partial);
  std::error_code lost;
  fs::rename(partial, folder, lost);
  fs::remove_all(partial);
  return folder;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const fs::path self = fs::read_symlink("/proc/self/exe");
    const std::string_view first = argc > 1 ? argv[1] : "";
    if (first == "--appimage-offset") return std::printf("%zu\n", imageOffset(self)) < 0 ? 2 : 0;
    if (first == "--appimage-extract") return unpack(self, "squashfs-root"), 0;
    const fs::path folder = unpackedOnce(self);
    setenv("APPIMAGE", self.c_str(), 1);
    setenv("APPDIR", folder.c_str(), 1);
    execv((folder / "AppRun").c_str(), argv);
    throw std::runtime_error("cannot run " + (folder / "AppRun").string());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "flatlens: %s\n", error.what());
  }
  return 2;
}
