// Metadata entries, the description in TFLITE_METADATA, and packed files.

#include <cmath>

#include "core/base/text.h"
#include "core/base/zip.h"
#include "core/model/references.h"
#include "core/tools/edit/model_info.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

void putMetadata(Editing& e) { setMetadata(e.model, e.text(0), e.file(1)); }

void dropMetadata(Editing& e) {
  require(std::ranges::count(e.model.metadata, e.text(0), &Metadata::name) > 0, "there is no metadata entry '{}'",
          printable(e.text(0)));
  removeMetadata(e.model, e.text(0));
}

void setTextField(Record& record, const std::string& field, const std::string& text) {
  std::vector<std::string_view> names;
  for (const Field& known : record.type()->fields)
    if (known.kind == FieldKind::String) names.push_back(known.name);
  require(std::ranges::count(names, field) > 0, "'{}' is not one of {}", printable(field), fmt::join(names, ", "));
  record.setText(field, text);
}

void setModelInfo(Editing& e) {
  Record info = readModelInfo(e.model);
  setTextField(info, e.text(0), e.text(1));
  writeModelInfo(e.model, info);
}

Record portInfoOrBlank(const Model& model, TensorRef port) {
  const Record info = readPortInfo(model, port);
  return info ? info : Record("metadata.TensorMetadata").setText("name", model[port].name);
}

/// Groups list their members by these names.
void renameInGroups(Model& model, std::string_view former, const std::string& name) {
  Record info = readModelInfo(model);
  std::vector<Record> subgraphs = info.tables("subgraph_metadata");
  for (const std::string_view field : {"input_tensor_groups", "output_tensor_groups"}) {
    std::vector<Record> groups = subgraphs[0].tables(field);
    for (Record& group : groups) {
      if (!group.has("tensor_names")) continue;
      auto members = std::get<std::vector<Bytes>>(*group.stored("tensor_names"));
      std::ranges::replace(members, Bytes::copyOf(former), Bytes::copyOf(name));
      group.store(group.type()->field("tensor_names"), std::move(members));
    }
    if (!groups.empty()) subgraphs[0].setTables(field, std::move(groups));
  }
  writeModelInfo(model, info.setTables("subgraph_metadata", std::move(subgraphs)));
}

void setTensorInfo(Editing& e) {
  const TensorRef port = e.tensor(0);
  Record info = portInfoOrBlank(e.model, port);
  const std::string formerName(info.text("name"));
  setTextField(info, e.text(1), e.text(2));
  writePortInfo(e.model, port, info);
  if (e.text(1) == "name") renameInGroups(e.model, formerName, e.text(2));
}

std::vector<float> finiteFloats(std::string_view text) {
  std::vector<float> values;
  for (const std::string_view item : listItems(text)) {
    values.push_back(static_cast<float>(parseReal(item)));
    require(std::isfinite(values.back()), "{} is not a finite 32-bit float", item);
  }
  return values;
}

void setNormalization(Editing& e) {
  const TensorRef port = e.tensor(0);
  const std::vector<float> means = finiteFloats(e.text(1));
  const std::vector<float> deviations = finiteFloats(e.text(2));
  require(means.size() == deviations.size(), "there are {} but {}", counted(means.size(), "mean"),
          counted(deviations.size(), "deviation"));
  require(std::ranges::count(deviations, 0.0F) == 0, "a deviation cannot be zero");
  const Shape& shape = e.model[port].shape;
  require(means.size() <= 1 || std::ranges::count(shape, std::ssize(means)) > 0, "{} has no axis with {} channels",
          describe(e.model, port), means.size());
  Record info = portInfoOrBlank(e.model, port);
  std::vector<Record> units = info.tables("process_units");
  const auto isNormalization = [](const Record& unit) {
    return unit.table("options").is("metadata.NormalizationOptions");
  };
  const auto place = std::ranges::find_if(units, isNormalization) - units.begin();
  std::erase_if(units, isNormalization);
  if (!means.empty()) {
    Record options("metadata.NormalizationOptions");
    options.setBytes("mean", Bytes::copyOf(means)).setBytes("std", Bytes::copyOf(deviations));
    units.insert(units.begin() + place, Record("metadata.ProcessUnit").setTable("options", std::move(options)));
  }
  writePortInfo(e.model, port, info.setTables("process_units", std::move(units)));
}

std::vector<ZipMember> membersOf(const Model& model) {
  return model.appendix.archive.empty() ? std::vector<ZipMember>() : readZip(model.appendix.archive);
}

void packFile(Editing& e) {
  const std::string& name = e.text(0);
  require(!name.empty() && !name.ends_with('/'), "a packed file needs a name");
  std::vector<ZipMember> members = membersOf(e.model);
  const auto found = std::ranges::find(members, name, &ZipMember::name);
  (found == members.end() ? members.emplace_back() : *found) = ZipMember{name, e.file(1)};
  e.model.appendix.archive = writeZip(members);
  for (const size_t argument : e.flagged("--labels-of")) {
    const TensorRef port = e.tensor(argument);
    constexpr int axisLabels = 2;
    Record info = portInfoOrBlank(e.model, port);
    std::vector<Record> files = info.tables("associated_files");
    std::erase_if(files, [&](const Record& file) { return file.text("name") == name; });
    // Readers take the first list of labels.
    files.insert(files.begin(), Record("metadata.AssociatedFile").setText("name", name).setInteger("type", axisLabels));
    writePortInfo(e.model, port, info.setTables("associated_files", std::move(files)));
  }
}

Record withoutMentionsOf(std::string_view file, const Record& record) {
  Record cleaned = record;
  for (const Record::Entry& entry : record.entries()) {
    const auto* children = std::get_if<std::vector<Record>>(&entry.value);
    if (!children) continue;
    std::vector<Record> kept;
    for (const Record& child : *children)
      if (!child.is("metadata.AssociatedFile") || child.text("name") != file)
        kept.push_back(withoutMentionsOf(file, child));
    cleaned.store(*entry.field, std::move(kept));
  }
  return cleaned;
}

void removeFile(Editing& e) {
  std::vector<ZipMember> members = membersOf(e.model);
  require(std::erase_if(members, [&](const ZipMember& member) { return member.name == e.text(0); }) > 0,
          "there is no packed file '{}'", printable(e.text(0)));
  e.model.appendix.archive = members.empty() ? Bytes() : writeZip(members);
  const Record info = readModelInfo(e.model);
  if (const Record cleaned = withoutMentionsOf(e.text(0), info); cleaned != info) writeModelInfo(e.model, cleaned);
}

}  // namespace

std::vector<EditVerb> metadataVerbs() {
  return {
      {"set-metadata", "NAME FILE", "Adds a metadata entry, or replaces its content.", putMetadata},
      {"remove-metadata", "NAME", "Removes a metadata entry.", dropMetadata},
      {"set-model-info", "FIELD TEXT", "Sets the name, description, version, author or license in TFLITE_METADATA.",
       setModelInfo},
      {"set-tensor-info", "TENSOR FIELD TEXT", "Sets the name or description of an input or output there.",
       setTensorInfo},
      {"set-normalization", "TENSOR MEANS DEVIATIONS", "Sets how an input is normalised; empty lists remove that.",
       setNormalization},
      {"pack-file", "NAME FILE [--labels-of TENSOR]", "Packs a file into the model, or replaces one.", packFile},
      {"remove-file", "NAME", "Removes a packed file, and what the metadata says of it.", removeFile},
  };
}

}  // namespace flatlens
