#include "core/base/zip.h"

#include <zip.h>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace flatlens {
namespace {

using ZipSource = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;
using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

ZipSource sourceOver(const Bytes& bytes) {
  return {zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), zip_source_free};
}

ZipArchive openArchive(const ZipSource& source, int flags) {
  zip_error_t error;
  zip_error_init(&error);
  ZipArchive archive(zip_open_from_source(source.get(), flags, &error), zip_discard);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  require(archive != nullptr, "cannot read the zip archive: {}", reason);
  zip_source_keep(source.get());  // the archive took over one reference
  return archive;
}

/// Nothing is unpacked yet, so that a refusal is quick.
std::vector<zip_stat_t> entriesWithinLimit(const ZipArchive& zip) {
  std::vector<zip_stat_t> entries(zip_get_num_entries(zip.get(), 0));
  uint64_t room = limits::archiveBytes;
  for (size_t index = 0; index < entries.size(); ++index) {
    zip_stat_t& entry = entries[index];
    if (zip_stat_index(zip.get(), index, 0, &entry) != 0) fail("damaged zip archive: {}", zip_strerror(zip.get()));
    require(entry.size <= room, "the zip archive unpacks to more than the limit of {} bytes", limits::archiveBytes);
    room -= entry.size;
  }
  return entries;
}

}  // namespace

std::vector<ZipMember> readZip(const Bytes& archive) {
  const ZipSource source = sourceOver(archive);
  const ZipArchive zip = openArchive(source, ZIP_RDONLY);
  std::vector<ZipMember> members;
  for (const zip_stat_t& entry : entriesWithinLimit(zip)) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(zip.get(), entry.index, 0),
                                                                  zip_fclose);
    if (!file) fail("cannot unpack {}: {}", entry.name, zip_strerror(zip.get()));
    Bytes content = Bytes::allocate(entry.size);
    char beyond = 0;  // libzip checks the CRC only when a read reaches the end
    if (zip_fread(file.get(), content.writable(), entry.size) != static_cast<zip_int64_t>(entry.size) ||
        zip_fread(file.get(), &beyond, 1) != 0)
      fail("cannot unpack {}: it is damaged ({})", entry.name, zip_file_strerror(file.get()));
    members.push_back({entry.name, std::move(content)});
  }
  return members;
}

Bytes writeZip(const std::vector<ZipMember>& members) {
  // libzip writes nothing at all for an archive without members.
  if (members.empty()) return Bytes::copyOf(std::string("PK\5\6") + std::string(18, '\0'));
  constexpr zip_uint16_t firstOfJanuary1980 = 0x21;
  const ZipSource target = sourceOver({});
  ZipArchive zip = openArchive(target, ZIP_TRUNCATE);
  for (const ZipMember& member : members) {
    zip_source_t* content = sourceOver(member.content).release();
    const zip_int64_t index = zip_file_add(zip.get(), member.name.c_str(), content, ZIP_FL_ENC_GUESS);
    if (index < 0) {
      zip_source_free(content);
      fail("cannot pack {}: {}", member.name, zip_strerror(zip.get()));
    }
    zip_set_file_compression(zip.get(), index, ZIP_CM_STORE, 0);
    zip_file_set_dostime(zip.get(), index, 0, firstOfJanuary1980, 0);
  }
  if (zip_close(zip.get()) != 0) fail("cannot write the zip archive: {}", zip_strerror(zip.get()));
  std::ignore = zip.release();  // closing freed it

  zip_stat_t written;
  zip_source_stat(target.get(), &written);
  Bytes archive = Bytes::allocate(written.size);
  zip_source_open(target.get());
  zip_source_read(target.get(), archive.writable(), archive.size());
  zip_source_close(target.get());
  return archive;
}

}  // namespace flatlens
