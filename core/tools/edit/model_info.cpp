#include "core/tools/edit/model_info.h"

#include <set>

#include "core/base/text.h"
#include "core/base/zip.h"
#include "core/formats/flatbuffer/records.h"
#include "core/model/references.h"

namespace flatlens {
namespace {

std::string_view listField(PortSide side) {
  return side == PortSide::Inputs ? "input_tensor_metadata" : "output_tensor_metadata";
}

Record blankPortInfo(const Subgraph& subgraph, TensorId port) {
  Record info("metadata.TensorMetadata");
  if (const Tensor* tensor = subgraph.tensors.find(port)) info.setText("name", tensor->name);
  return info;
}

Record mainInfoOf(const Record& info) {
  const std::vector<Record>& subgraphs = info.tables("subgraph_metadata");
  return subgraphs.empty() ? Record("metadata.SubGraphMetadata") : subgraphs.front();
}

void writeMainInfo(Model& model, Record info, Record mainInfo) {
  std::vector<Record> subgraphs = info.tables("subgraph_metadata");
  subgraphs.resize(std::max<size_t>(subgraphs.size(), 1));
  subgraphs.front() = std::move(mainInfo);
  writeModelInfo(model, info.setTables("subgraph_metadata", std::move(subgraphs)));
}

std::optional<std::pair<PortSide, size_t>> placeOf(const Model& model, TensorRef port) {
  if (port.subgraph != model.mainSubgraph()) return std::nullopt;
  for (const PortSide side : {PortSide::Inputs, PortSide::Outputs}) {
    const std::vector<TensorId>& ports = portsOf(model.subgraphs[port.subgraph], side);
    if (contains(ports, port.id)) return std::pair(side, std::ranges::find(ports, port.id) - ports.begin());
  }
  return std::nullopt;
}

/// Groups name their members, which must all be there.
void dropBrokenGroups(Record& mainInfo, PortSide side) {
  const std::string_view field = side == PortSide::Inputs ? "input_tensor_groups" : "output_tensor_groups";
  std::vector<Record> groups = mainInfo.tables(field);
  const auto isMissing = [&](const Bytes& name) {
    return std::ranges::none_of(mainInfo.tables(listField(side)),
                                [&](const Record& port) { return port.text("name") == name.text(); });
  };
  const size_t dropped = std::erase_if(groups, [&](const Record& group) {
    const FieldValue* names = group.stored("tensor_names");
    return names && std::ranges::any_of(std::get<std::vector<Bytes>>(*names), isMissing);
  });
  if (dropped > 0) mainInfo.setTables(field, std::move(groups));
}

}  // namespace

void setMetadata(Model& model, std::string_view name, Bytes content) {
  const BufferId buffer = addBuffer(model, std::move(content));
  const auto entry = std::ranges::find(model.metadata, name, &Metadata::name);
  if (entry == model.metadata.end()) {
    model.metadata.push_back({std::string(name), buffer});
    return;
  }
  std::ranges::replace(model.metadataBuffers, BufferId(entry->buffer), buffer);
  entry->buffer = buffer;
}

void removeMetadata(Model& model, std::string_view name) {
  for (const Metadata& entry : model.metadata)
    if (entry.name == name) std::erase(model.metadataBuffers, entry.buffer);
  std::erase_if(model.metadata, [&](const Metadata& entry) { return entry.name == name; });
}

Record readModelInfo(const Model& model) {
  const TableType& type = tableType("metadata.ModelMetadata");
  const std::optional<Bytes> content = model.findMetadata(modelInfoName);
  if (!content) return Record(type).setText("min_parser_version", "1.0.0");
  return within(modelInfoName, [&] { return parseFlatbuffer(*content, type).root; });
}

void writeModelInfo(Model& model, const Record& info) {
  if (const std::optional<Bytes> content = model.findMetadata(modelInfoName))
    require(parseFlatbuffer(*content, *info.type()).unknownContent.empty(),
            "{} has content newer than flatlens, which a change would lose", modelInfoName);
  Record complete = info;
  // Readers insist on one description for the subgraph, and on one for each of its inputs and outputs.
  if (info.tables("subgraph_metadata").empty()) {
    const Subgraph& main = model.subgraphs[model.mainSubgraph()];
    Record mainInfo = mainInfoOf(info);
    for (const PortSide side : {PortSide::Inputs, PortSide::Outputs}) {
      std::vector<Record> ports;
      for (const TensorId port : portsOf(main, side)) ports.push_back(blankPortInfo(main, port));
      mainInfo.setTables(listField(side), std::move(ports));
    }
    complete.setTables("subgraph_metadata", {mainInfo});
  }
  setMetadata(model, modelInfoName, buildFlatbuffer(complete, "M001"));
}

Record readPortInfo(const Model& model, TensorRef port) {
  const auto place = placeOf(model, port);
  if (!place) return {};
  const std::vector<Record> ports = mainInfoOf(readModelInfo(model)).tables(listField(place->first));
  return place->second < ports.size() ? ports[place->second] : Record();
}

void writePortInfo(Model& model, TensorRef port, Record portInfo) {
  const auto place = placeOf(model, port);
  require(place.has_value(), "{} is no input or output of the main subgraph", describe(model, port));
  const Subgraph& main = model.subgraphs[port.subgraph];
  const Record info = readModelInfo(model);
  Record mainInfo = mainInfoOf(info);
  for (const PortSide side : {PortSide::Inputs, PortSide::Outputs}) {
    std::vector<Record> ports = mainInfo.tables(listField(side));
    while (ports.size() < portsOf(main, side).size())
      ports.push_back(blankPortInfo(main, portsOf(main, side)[ports.size()]));
    if (side == place->first) std::swap(ports[place->second], portInfo);
    mainInfo.setTables(listField(side), std::move(ports));
  }
  writeMainInfo(model, info, std::move(mainInfo));
}

void dropFilesOfFormerOutputs(Editing& editing) {
  const Model& before = editing.before;
  if (before.appendix.archive.empty()) return;
  const SubgraphId main = before.mainSubgraph();
  std::set<std::string> lost, kept;
  std::vector<ZipMember> members;
  try {
    members = readZip(before.appendix.archive);
    for (const TensorId output : before.subgraphs[main].outputs) {
      const bool stays =
          editing.model.mainSubgraph() == main && contains(editing.model.subgraphs[main].outputs, output);
      const Record info = readPortInfo(before, {main, output});
      for (const Record& file : info.tables("associated_files")) (stays ? kept : lost).emplace(file.text("name"));
      for (const ZipMember& member : members)
        if (!info && lowerCase(member.name).find("label") != std::string::npos)
          (stays ? kept : lost).insert(member.name);
    }
  } catch (const Error&) {
    return;  // what is damaged stays as it is
  }
  const auto goes = [&](const ZipMember& member) { return lost.contains(member.name) && !kept.contains(member.name); };
  for (const ZipMember& member : members)
    if (goes(member)) editing.note({}, fmt::format("'{}' is left out, since its output is", printable(member.name)));
  if (std::erase_if(members, goes) > 0) editing.model.appendix.archive = members.empty() ? Bytes() : writeZip(members);
}

void followPortsInModelInfo(Editing& editing) {
  Model& model = editing.model;
  if (!model.findMetadata(modelInfoName) || model.subgraphs.size() == 0 || editing.before.subgraphs.size() == 0) return;
  const SubgraphId main = model.mainSubgraph();
  const bool sameMain = main == editing.before.mainSubgraph();
  const Subgraph& now = model.subgraphs[main];
  const Subgraph& former = editing.before.subgraphs[editing.before.mainSubgraph()];
  if (sameMain && now.inputs == former.inputs && now.outputs == former.outputs) return;
  try {
    const Record info = readModelInfo(model);
    Record mainInfo = mainInfoOf(info);
    for (const PortSide side : {PortSide::Inputs, PortSide::Outputs}) {
      const std::vector<Record> described = mainInfo.tables(listField(side));
      if (described.empty()) continue;
      const std::vector<TensorId>& formerPorts = portsOf(former, side);
      std::vector<Record> ports;
      for (const TensorId port : portsOf(now, side)) {
        const auto predecessor = editing.predecessors.find({main, port});
        const bool inherits = predecessor != editing.predecessors.end() && !contains(formerPorts, port);
        const size_t was = std::ranges::find(formerPorts, inherits ? predecessor->second : port) - formerPorts.begin();
        const bool known = sameMain && was < std::min(formerPorts.size(), described.size());
        ports.push_back(known ? described[was] : blankPortInfo(now, port));
      }
      mainInfo.setTables(listField(side), std::move(ports));
      dropBrokenGroups(mainInfo, side);
    }
    writeMainInfo(model, info, std::move(mainInfo));
  } catch (const Error& error) {
    editing.note({}, fmt::format("the metadata still describes the former inputs and outputs: {}", error.what()));
  }
}

}  // namespace flatlens
