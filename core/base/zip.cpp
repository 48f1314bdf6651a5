#include "core/base/zip.h"

#include <mutex>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/base/zip_offsets.h"
#include "core/base/zip_tape.h"

namespace flatlens {
namespace {

using ZipHandle = std::unique_ptr<zip_t, decltype(&zip_discard)>;

ZipHandle openZip(zip_source_t* source, int flags) {
  zip_error_t error;
  zip_error_init(&error);
  ZipHandle zip(zip_open_from_source(source, flags, &error), zip_discard);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (!zip) zip_source_free(source);
  require(zip != nullptr, "cannot read the zip archive: {}", reason);
  return zip;
}

void checkWriting(const ZipHandle& zip, bool done) {
  if (!done) fail("cannot write the zip archive: {}", zip_strerror(zip.get()));
}

void closeZip(ZipHandle& zip) {
  checkWriting(zip, zip_close(zip.get()) == 0);
  std::ignore = zip.release();  // closing freed it
}

ZipPlace placeOfZip(const Bytes& bytes) {
  std::optional<ZipPlace> place = findZip(bytes);
  // An archive that is cut short may end with the directory of one of its members.
  require(place && (place->origin == 0 || !startsLikeZip(bytes.slice(0, place->origin))),
          "cannot read the zip archive: it has no directory; the file may be cut short");
  require(place->entries <= limits::bundleMembers, "the zip archive has more than the limit of {} members",
          limits::bundleMembers);
  return std::move(*place);
}

}  // namespace

class ZipArchive {
 public:
  explicit ZipArchive(const Bytes& bytes)
      : place(placeOfZip(bytes)),
        tape({bytes.from(place.origin)}, lastRead, place.begin - place.origin),
        zip(openZip(tape.newSource(), 0)) {
    require(zip_get_num_entries(zip.get(), 0) == place.entries, "cannot read the zip archive: it is damaged");
  }

  zip_stat_t status(uint64_t index) const {
    zip_stat_t entry;
    if (zip_stat_index(zip.get(), index, 0, &entry) != 0) fail("damaged zip archive: {}", zip_strerror(zip.get()));
    return entry;
  }

  Bytes read(const ZipEntry& entry, uint64_t count, bool checks) {
    const std::scoped_lock lock(mutex_);
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(zip.get(), entry.index, 0),
                                                                  zip_fclose);
    if (!file) fail("cannot unpack {}: {}", printable(entry.name), zip_strerror(zip.get()));
    const auto check = [&](bool done) {
      if (!done) fail("{} is damaged: its checksum or its size is wrong", printable(entry.name));
    };
    // Where the first byte of a stored member came from, the others follow.
    Bytes content = Bytes::allocate(entry.isStored ? std::min<uint64_t>(count, 1) : count);
    check(zip_fread(file.get(), content.writable(), content.size()) == content.size());
    uint64_t done = content.size();
    if (entry.isStored && count > 0) {
      check(count <= lastRead.size());
      content = lastRead.slice(0, count);
    }
    // libzip compares the checksum when a read reaches the end.
    std::string rest(checks ? 1 << 16 : 0, '\0');
    for (zip_int64_t more = checks ? 1 : 0; more > 0; done += more) {
      more = zip_fread(file.get(), rest.data(), rest.size());
      check(more > 0 ? done + more <= count : more == 0 && done == count);
    }
    return content;
  }

  ZipPlace place;
  Bytes lastRead;
  ZipTape tape;
  ZipHandle zip;

 private:
  std::mutex mutex_;
};

Bytes ZipEntry::start(uint64_t count) const { return archive->read(*this, std::min(count, size), false); }

Bytes ZipEntry::content() const {
  require(isStored || size <= limits::archiveBytes, "{} unpacks to more than the limit of {}", printable(name),
          byteSizeText(limits::archiveBytes));
  // Checking a mapped member would read all of it.
  return archive->read(*this, size, !isStored || size <= limits::largestFileReadWhole);
}

std::vector<ZipEntry> listZip(const Bytes& archive) {
  const auto opened = std::make_shared<ZipArchive>(archive);
  std::vector<ZipEntry> entries;
  for (uint64_t index = 0; index < opened->place.entries; ++index) {
    const zip_stat_t entry = opened->status(index);
    entries.push_back({entry.name, entry.size, entry.comp_method == ZIP_CM_STORE, opened, index});
  }
  return entries;
}

std::vector<ZipMember> readZip(const Bytes& archive) {
  const std::vector<ZipEntry> entries = listZip(archive);
  // Nothing is unpacked yet, so that a refusal is quick.
  for (uint64_t room = limits::archiveBytes; const ZipEntry& entry : entries) {
    require(entry.size <= room, "the zip archive unpacks to more than the limit of {} bytes", limits::archiveBytes);
    room -= entry.size;
  }
  std::vector<ZipMember> members;
  for (const ZipEntry& entry : entries) {
    const Bytes content = entry.archive->read(entry, entry.size, true);
    members.push_back({entry.name, entry.isStored ? Bytes::copyOf(content.text()) : content});
  }
  return members;
}

bool startsLikeZip(const Bytes& bytes) {
  const std::string_view head = bytes.text().substr(0, 64);
  const std::string_view signature = head.substr(std::min(head.find_first_not_of('\0'), head.size()), 4);
  return signature == "PK\3\4" || signature == "PK\5\6";
}

Bytes writeZip(const std::vector<ZipMember>& members) {
  // libzip writes nothing at all for an archive without members.
  if (members.empty()) return Bytes::copyOf(std::string("PK\5\6") + std::string(18, '\0'));
  constexpr zip_uint16_t firstOfJanuary1980 = 0x21;
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> target(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  zip_source_keep(target.get());  // the archive takes over one reference
  ZipHandle zip = openZip(target.get(), ZIP_TRUNCATE);
  for (const ZipMember& member : members) {
    zip_source_t* content = zip_source_buffer(zip.get(), member.content.data(), member.content.size(), 0);
    const zip_int64_t index = zip_file_add(zip.get(), member.name.c_str(), content, ZIP_FL_ENC_GUESS);
    if (index < 0) {
      zip_source_free(content);
      fail("cannot pack {}: {}", member.name, zip_strerror(zip.get()));
    }
    zip_set_file_compression(zip.get(), index, ZIP_CM_STORE, 0);
    zip_file_set_dostime(zip.get(), index, 0, firstOfJanuary1980, 0);
  }
  closeZip(zip);

  zip_stat_t written;
  zip_source_stat(target.get(), &written);
  Bytes archive = Bytes::allocate(written.size);
  zip_source_open(target.get());
  zip_source_read(target.get(), archive.writable(), archive.size());
  zip_source_close(target.get());
  return archive;
}

std::vector<Bytes> withZipEntryReplaced(const Bytes& archive, uint64_t index, const std::vector<Bytes>& content) {
  constexpr uint16_t paddingField = 0xd935;
  constexpr std::array<uint8_t, 18> padding{16};  // the alignment, then zeros
  std::optional<ZipTape> replacement;
  ZipArchive opened(archive);
  zip_t* zip = opened.zip.get();
  std::vector<zip_stat_t> entries;
  while (entries.size() < opened.place.entries) entries.push_back(opened.status(entries.size()));
  replacement.emplace(content, opened.lastRead, 0, entries.at(index).mtime);
  // This comes first: libzip 1.7 deflates in place of a stored member if that has other changes already.
  checkWriting(opened.zip, zip_file_replace(zip, index, replacement->newSource(), 0) == 0 &&
                               zip_set_file_compression(zip, index, ZIP_CM_STORE, 0) == 0);
  for (uint64_t each = 0, position = opened.place.begin; each < opened.place.entries; ++each) {
    zip_stat_t& entry = entries[each];
    const std::string_view name = zip_get_name(zip, each, ZIP_FL_ENC_RAW);
    require(entry.encryption_method == ZIP_EM_NONE, "{} is encrypted, so the archive cannot be rewritten",
            printable(name));
    if (each == index) entry.size = entry.comp_size = replacement->size();
    // libzip aligns nothing, so a field in the local header makes up for the size that it will have.
    checkWriting(opened.zip, zip_file_extra_field_delete(zip, each, ZIP_EXTRA_FIELD_ALL, ZIP_FL_LOCAL) == 0);
    position += 30 + name.size() + (std::max(entry.size, entry.comp_size) > UINT32_MAX ? 20 : 0);
    if ((each == index || entry.comp_method == ZIP_CM_STORE) && position % 16 != 0) {
      const uint16_t size = 2 + (16 - (position + 6) % 16) % 16;
      checkWriting(opened.zip, zip_file_extra_field_set(zip, each, paddingField, ZIP_EXTRA_FIELD_NEW, padding.data(),
                                                        size, ZIP_FL_LOCAL) == 0);
      position += 4 + size;
    }
    position += entry.comp_size;
  }
  closeZip(opened.zip);
  std::vector<Bytes> pieces = opened.tape.written();
  pieces.insert(pieces.begin(), archive.slice(0, opened.place.begin));
  return pieces;
}

}  // namespace flatlens
