#include "core/formats/executorch/program_file.h"

namespace flatlens::et {
namespace {

/// Both kinds of file have a header after their identifier: four letters, its length, and then sizes and offsets.
constexpr uint64_t headerAt = 8, programSegmentsAt = 24, dataSegmentsAt = 32;

bool hasHeader(const Bytes& file, std::string_view letters) {
  return file.size() >= headerAt && file.text().substr(headerAt).starts_with(letters);
}

std::vector<Bytes> segmentsOf(const Record& root, const Bytes& file, uint64_t base) {
  std::vector<Bytes> segments;
  for (const Record& segment : root.tables("segments")) {
    const uint64_t offset = segment.integer("offset"), size = segment.integer("size");
    require(size == 0 || (base > 0 && base <= file.size() && file.from(base).contains(offset, size)),
            "segment {} lies past the end of the file, which is cut short or damaged", segments.size());
    segments.push_back(size == 0 ? Bytes() : file.slice(base + offset, size));
  }
  return segments;
}

}  // namespace

ProgramFile::ProgramFile(const Bytes& bytes, const Bytes& dataFile)
    : parsed_(parseFlatbuffer(bytes, tableType("executorch.Program"))),
      segments_(segmentsOf(root(), bytes, hasHeader(bytes, "eh00") ? bytes.load<uint64_t>(programSegmentsAt) : 0)) {
  const auto enterKeys = [&](const Record& owner, const std::vector<Bytes>& segments, bool isExternal) {
    for (const Record& entry : owner.tables("named_data"))
      named_.emplace(entry.text("key"), NamedBytes{itemAt(segments, entry.integer("segment"), "segment"), isExternal});
  };
  enterKeys(root(), segments_, false);
  if (dataFile.empty()) return;
  within("its .ptd file", [&] {
    require(hasHeader(dataFile, "FH01"), "it is no data file of ExecuTorch");
    const Record data = parseFlatbuffer(dataFile, tableType("executorch.DataFile")).root;
    enterKeys(data, segmentsOf(data, dataFile, dataFile.load<uint64_t>(dataSegmentsAt)), true);
  });
}

Bytes ProgramFile::dataOf(const Record& tensor) const {
  const int64_t index = tensor.integer("data");
  const Record& offsets = tensor.has("place") ? itemAt(root().tables("state_segments"),
                                                       tensor.table("extras").integer("state_segment"), "state segment")
                                              : root().table("constant_segment");
  const Bytes list = offsets.bytes("offsets");
  if (list.empty()) return itemAt(root().tables("constants"), index, "constant").bytes("data");
  return itemAt(segments_, offsets.integer("segment"), "segment").from(list.load<uint64_t>(index * sizeof(uint64_t)));
}

Bytes ProgramFile::dataOfDelegate(const Record& delegate) const {
  const Record& reference = delegate.table("data");
  const int64_t index = reference.integer("index");
  return reference.flag("in_segment") ? itemAt(segments_, index, "segment")
                                      : itemAt(root().tables("delegate_data"), index, "delegate data").bytes("data");
}

std::optional<NamedBytes> ProgramFile::find(std::string_view key) const {
  const auto found = named_.find(key);
  return found == named_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace flatlens::et
