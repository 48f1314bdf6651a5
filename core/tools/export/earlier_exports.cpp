#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/zip.h"
#include "core/formats/c_array/c_source.h"
#include "core/formats/container.h"
#include "core/tools/export/exported_files.h"

namespace flatlens {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

/// The first part starts the file, and the others follow within its first kilobytes. Where a format has several, the
/// new file tells which one counts.
const std::vector<std::vector<std::string_view>> marks{
    {"<?xml", R"(font-family="Inter,Arial,sans-serif" xml:space="preserve">)"},
    {"\x89PNG", "\x08\x02\0\0\0"sv, "pHYs", "IDAT\x78\x5e"},
    {"%PDF", "/Creator (\xfe\xff\0f\0l\0a\0t\0l\0e\0n\0s)"sv},
    {"<!DOCTYPE html>", "<html lang=\"en\" data-theme=", "; script-src 'sha256-"},
    {"digraph model {", "graph [bgcolor="},
    {R"({"version":1,"subgraphs":[)"},
    {R"({"version":1,"format":)"},
    {"id,subgraph,index,type,"},
    {"id,subgraph,index,name,"},
    {"model,stem,format,"},
};

bool hasMark(std::string_view file, const std::vector<std::string_view>& mark) {
  const std::string_view head = file.substr(0, 4096);
  return head.starts_with(mark.front()) &&
         std::ranges::all_of(mark, [&](std::string_view part) { return head.find(part) != std::string_view::npos; });
}

/// Nothing was added to what `newCSource` writes.
bool isPlainArray(const std::string& path, const Bytes& source) {
  const std::vector<ModelArray> arrays = modelArraysIn(source);
  return arrays.size() == 1 && newCSource(path, arrays.front().content).source == decodeText(source);
}

/// Its first header is as libzip writes it, not as NumPy does, and it has the same keys.
bool hasSameWeights(const Bytes& present, const Bytes& made) {
  return present.text().starts_with(made.text().substr(0, 14)) &&
         std::ranges::equal(listZip(present), listZip(made), {}, &ZipEntry::name, &ZipEntry::name);
}

/// A model bears no mark, but the index of its batch, which is written last, links to it.
bool isInIndex(const fs::path& file) {
  std::error_code error;
  const fs::path path = fs::absolute(file, error).lexically_normal();
  for (fs::path folder = path; folder.has_relative_path();) {
    const fs::path index = (folder = folder.parent_path()) / "index.html";
    if (fs::last_write_time(index, error) < fs::last_write_time(path, error)) continue;
    std::string link;
    for (const unsigned char letter : path.lexically_relative(folder).string())
      link += letter < 128 && (std::isalnum(letter) != 0 || std::strchr("-._~/", letter))
                  ? std::string(1, letter)
                  : fmt::format("%{:02X}", letter);
    const std::string page = decodeText(readIfPresent(index.generic_string()).value_or(Bytes()));
    if (page.find("<title>Exported models<") != std::string::npos &&
        page.find("href=\"" + link + '"') != std::string::npos)
      return true;
  }
  return false;
}

}  // namespace

OutputKind kindOfExport(const std::string& stem, const ExportedFile& file) {
  return {"export", [path = stem + file.suffix, &file](const Bytes& present) {
            const Bytes& made = file.pieces.front();
            const std::string extension = extensionOf(path);
            try {
              if (extension == ".cc") return isPlainArray(path, present);
              if (extension == ".c") return present.text().starts_with(made.text().substr(0, made.text().find('.')));
              if (extension == ".h") return decodeText(present) == made.text();
              if (hasModelName(path)) return isInIndex(path);
              if (extension == ".npz") return isInIndex(path) || hasSameWeights(present, made);
            } catch (const Error&) {
              return false;
            }
            return std::ranges::any_of(
                marks, [&](const auto& mark) { return hasMark(made.text(), mark) && hasMark(present.text(), mark); });
          }};
}

}  // namespace flatlens
