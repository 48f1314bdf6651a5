#include <bit>

#include "app/cli/info_report.h"
#include "core/base/text.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/flatbuffer/metadata_content.h"
#include "core/formats/flatbuffer/weight_storage.h"

namespace flatlens::cli {
namespace {

std::string_view packagingName(Packaging packaging) {
  switch (packaging) {
    case Packaging::CSource: return "c";
    case Packaging::Zip: return "zip";
    case Packaging::LiteRtLm: return "litertlm";
    case Packaging::Json: return "json";
    default: return {};
  }
}

/// A damaged archive does not keep the rest of the model from being described.
Container listedPackedFiles(const Model& model) {
  try {
    return packedFilesOf(model);
  } catch (const Error& error) {
    printMessage(fmt::format("the packed files are not listed: {}", error.what()));
    return {};
  }
}

Json scalarJson(const Field& field, int64_t bits) {
  if (field.enumType) return field.enumType->nameOf(bits);
  switch (field.scalar) {
    case ScalarType::Bool: return bits != 0;
    case ScalarType::Float32: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case ScalarType::UInt64: return static_cast<uint64_t>(bits);
    default: return bits;
  }
}

/// In the form that flatc prints.
Json tableJson(const Record& record) {
  Json table = Json::object();
  for (const auto& [field, value] : record.entries()) {
    const std::string& name = field->name;
    if (field->kind == FieldKind::Union)
      table[name + "_type"] = field->enumType->find(*record.table(name).type())->name;
    Json& item = table[name] = Json::array();
    switch (field->kind) {
      case FieldKind::Scalar: item = scalarJson(*field, record.integer(name)); break;
      case FieldKind::String: item = record.text(name); break;
      case FieldKind::ScalarList:
        for (const int64_t bits : record.integers(name)) item.push_back(scalarJson(*field, bits));
        break;
      case FieldKind::StringList:
        for (const Bytes& text : std::get<std::vector<Bytes>>(value)) item.push_back(text.text());
        break;
      case FieldKind::TableList:
        for (const Record& child : record.tables(name)) item.push_back(tableJson(child));
        break;
      default: item = tableJson(record.table(name));
    }
  }
  return table;
}

Json metadataJson(const Model& model, const Metadata& entry) {
  const Buffer* buffer = model.buffers.find(entry.buffer);
  Json described{{"name", entry.name}, {"bytes", buffer ? buffer->data.size() : 0}};
  try {
    if (const Record content = decodeMetadata(model, entry)) described["content"] = tableJson(content);
  } catch (const Error& error) {
    described["error"] = error.what();
  }
  return described;
}

void printMetadataNode(const MetadataNode& node, size_t depth) {
  constexpr size_t mostListed = 20;
  fmt::print("{:{}}{}{}{}\n", "", 2 * depth, printable(node.label), node.value.empty() ? "" : ": ",
             printable(node.value));
  for (size_t i = 0; i < std::min(node.children.size(), mostListed); ++i)
    printMetadataNode(node.children[i], depth + 1);
  if (node.children.size() > mostListed)
    fmt::print("{:{}}and {} more, which --json lists\n", "", 2 * depth + 2, node.children.size() - mostListed);
}

void printMembers(std::string_view title, const Container& container, std::string_view opened = {}) {
  Rows rows;
  rows.reserve(container.members.size());
  for (const Member& member : container.members)
    rows.push_back({printable(member.name), byteSizeText(member.size),
                    !member.isModel         ? ""
                    : member.name == opened ? "this model"
                                            : "model"});
  printSection(title, rows);
}

std::string_view membersTitle(const Container& container) {
  return container.packaging == Packaging::CSource ? "arrays" : "members";
}

void addMembersJson(Json& info, const Container& container) {
  if (container.packaging != Packaging::Bare) info["container"] = packagingName(container.packaging);
  for (const Member& member : container.members)
    info["members"].push_back({{"name", member.name}, {"bytes", member.size}, {"model", member.isModel}});
}

}  // namespace

void addContentsJson(Json& info, const ModelFile& file) {
  const Model& model = *file.model;
  for (const Metadata& entry : model.metadata) info["metadata"].push_back(metadataJson(model, entry));
  for (const Member& member : listedPackedFiles(model).members)
    info["files"].push_back({{"name", member.name}, {"bytes", member.size}});
  const ModelSource& source = sourceOf(file);
  addMembersJson(info, source.container);
  if (source.container.hasMembers()) info["member"] = source.member;
  for (const auto& [name, content] : source.weightFiles)
    info["weight_files"].push_back({{"name", name}, {"bytes", content.size()}});
}

void printContents(const ModelFile& file) {
  const Model& model = *file.model;
  if (!model.metadata.empty()) fmt::print("\nmetadata\n");
  for (const Metadata& entry : model.metadata) printMetadataNode(outlineMetadata(model, entry), 1);
  printMembers("packed files", listedPackedFiles(model));
  const ModelSource& source = sourceOf(file);
  if (!source.weightFiles.empty()) fmt::print("\nweights in other files\n");
  for (const auto& [name, content] : source.weightFiles) printTable({{printable(name), byteSizeText(content.size())}});
  printMembers(membersTitle(source.container), source.container, source.member);
  try {
    requireWeights(model);
  } catch (const Error& error) {
    printMessage(error.what());
  }
}

bool listsMembers(const Container& container, const std::string& path, bool asJson) {
  const std::vector<std::string> models = container.modelNames();
  if (models.size() < 2 || !splitModelPath(path).member.empty()) return false;
  if (asJson) {
    Json info{{"bytes", container.bytes.size()}};
    addMembersJson(info, container);
    printJson(info);
    return true;
  }
  fmt::print("{} with {}, {}\n", container.packaging == Packaging::CSource ? "C source" : "bundle",
             counted(models.size(), "model"), byteSizeText(container.bytes.size()));
  printMembers(membersTitle(container), container);
  fmt::print("\nName one as {}#{}\n", path, printable(models.front()));
  return true;
}

}  // namespace flatlens::cli
