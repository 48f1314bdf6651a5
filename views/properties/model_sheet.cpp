#include <map>

#include <QFileInfo>

#include "core/base/text.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/flatbuffer/metadata_content.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/formats/model_file.h"
#include "core/model/operator_facts.h"
#include "views/document/entity_text.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/navigation/call_graph.h"
#include "views/properties/entity_sheets.h"

namespace flatlens {
namespace {

QString sizeText(uint64_t bytes) { return toQt(byteSizeText(bytes)); }

void addEnds(PropertySheet& sheet, SubgraphId id) {
  const Subgraph& subgraph = sheet.model().subgraphs[id];
  for (const auto* ends : {&subgraph.inputs, &subgraph.outputs}) {
    const QString noun = ends == &subgraph.inputs ? "input" : "output";
    sheet.beginSection(ends == &subgraph.inputs ? "Inputs" : "Outputs");
    sheet.addMany(ends->size(), [&sheet, id, ends, noun](size_t i) {
      sheet.addTensorLink(noun + ' ' + QString::number(i), {id, (*ends)[i]});
    });
  }
}

void addOperatorCounts(PropertySheet& sheet, const std::vector<SubgraphId>& subgraphs) {
  const std::map<std::string, int64_t> byType = countOperatorsByType(sheet.model(), subgraphs);
  std::vector<std::pair<std::string, int64_t>> counts(byType.begin(), byType.end());
  std::ranges::stable_sort(counts, [](const auto& a, const auto& b) { return a.second > b.second; });
  sheet.beginSection("Operators by type");
  sheet.addMany(counts.size(), [&sheet, counts](size_t i) {
    sheet.addText(displayText(counts[i].first), groupedNumber(counts[i].second));
  });
}

void addSignatures(PropertySheet& sheet) {
  sheet.beginSection("Signatures");
  sheet.addMany(sheet.model().signatures.size(), [&sheet](size_t i) {
    const Signature& signature = sheet.model().signatures[i];
    const auto names = [](const std::vector<SignatureEntry>& entries) {
      QStringList list;
      for (const SignatureEntry& entry : entries) list.append(displayText(entry.name));
      return list.isEmpty() ? "none" : list.join(", ");
    };
    sheet.addLink({}, signature.subgraph, signature.key.empty() ? "(no key)" : displayText(signature.key),
                  {names(signature.inputs) + " → " + names(signature.outputs)});
  });
}

void addContentLink(PropertySheet& sheet, const QString& name, const QString& detail) {
  sheet.addLink({}, {}, name, {detail}, [&sheet, name] { emit sheet.contentRequested(name); });
}

void addAttachments(PropertySheet& sheet) {
  const Model& model = sheet.model();
  sheet.beginSection("Metadata");
  sheet.addMany(model.metadata.size(), [&sheet, &model](size_t i) {
    const MetadataNode entry = outlineMetadata(model, model.metadata[i]);
    if (entry.children.empty())
      sheet.addText(displayText(entry.label), displayText(entry.value));
    else
      addContentLink(sheet, displayText(entry.label), toQt(entry.value));
  });
  sheet.beginSection("Packed files");
  sheet.addText("Damaged", failureOf([&] {
                  const std::vector<Member> members = packedFilesOf(model).members;
                  sheet.addMany(members.size(), [&sheet, members](size_t i) {
                    addContentLink(sheet, displayText(members[i].name), sizeText(members[i].size));
                  });
                }));
}

void addSource(PropertySheet& sheet) {
  const Document& document = sheet.document();
  const ModelSource& source = sourceOf(document.file());
  if (!document.path().isEmpty()) sheet.addText("Folder", QFileInfo(fileOfModel(document.path())).absolutePath());
  if (source.container.packaging == Packaging::CSource)
    sheet.addText("Array", displayText(source.member));
  else if (source.container.hasMembers())
    sheet.addLink("Member", {}, displayText(source.member),
                  {"of " + countText(std::ssize(source.container.members), "file")},
                  [&sheet] { emit sheet.contentRequested("Bundle"); });
  QStringList weightFiles;
  for (const auto& [name, content] : source.weightFiles)
    weightFiles.append(displayText(name) + ", " + sizeText(content.size()));
  if (!isAllInline(sheet.model()))
    sheet.addText("Weights", weightFiles.isEmpty() ? "outside the flatbuffer" : weightFiles.join('\n'));
  sheet.addText("Missing", failureOf([&] { requireWeights(sheet.model()); }));
}

}  // namespace

void fillModelSheet(PropertySheet& sheet, const std::function<void()>& addSummary) {
  const Model& model = sheet.model();
  const Document& document = sheet.document();
  const size_t fileSize = document.file().bytes.size();
  const QString size = ", " + sizeText(fileSize) + (document.model() == document.file().model ? "" : " when opened");
  sheet.addHeader({}, document.title(), toQt(model.format->noun) + (fileSize > 0 ? size : ""));
  addSource(sheet);
  sheet.addField("Description", toQt(model.description), {"set-description"});

  const std::vector<SubgraphId> subgraphs = model.subgraphs.ids();
  int64_t operators = 0;
  int64_t tensors = 0;
  for (const SubgraphId id : subgraphs) {
    operators += std::ssize(model.subgraphs[id].order);
    tensors += static_cast<int64_t>(model.subgraphs[id].tensors.size());
  }
  uint64_t stored = 0;
  for (const BufferId id : model.buffers.ids()) stored += model.buffers[id].data.size();
  sheet.addText("Operators", groupedNumber(operators));
  sheet.addText("Tensors", groupedNumber(tensors));
  sheet.addText("Buffers", sizeText(stored));

  addSummary();
  if (!subgraphs.empty()) addEnds(sheet, subgraphs.front());
  sheet.beginSection("Newer than flatlens");
  sheet.addMany(model.unknownContent.size(),
                [&sheet, &model](size_t i) { sheet.addText({}, displayText(model.unknownContent[i])); });
  addSignatures(sheet);
  if (subgraphs.size() > 1) {
    sheet.beginSection("Subgraphs");
    sheet.addMany(subgraphs.size(), [&sheet, &model, subgraphs](size_t i) {
      sheet.addLink(QString("subgraph %1").arg(subgraphs[i].value), subgraphs[i], subgraphTitle(model, subgraphs[i]),
                    {countText(std::ssize(model.subgraphs[subgraphs[i]].order), "operator")});
    });
  }
  addOperatorCounts(sheet, subgraphs);
  addAttachments(sheet);
}

void fillSubgraphSheet(PropertySheet& sheet, SubgraphId id) {
  const Model& model = sheet.model();
  const Subgraph& subgraph = model.subgraphs[id];
  sheet.addHeader(id, subgraphTitle(model, id), QString("Subgraph %1").arg(id.value));
  sheet.addField("Name", toQt(subgraph.name), {"rename-subgraph", fmt::format("sg:{}", id.value)});
  sheet.addText("Operators", groupedNumber(std::ssize(subgraph.order)));
  sheet.addText("Tensors", groupedNumber(static_cast<int64_t>(subgraph.tensors.size())));
  sheet.addLink("Model", {}, sheet.document().title());

  const std::vector<CallSite> callers = CallGraph(model).callsOf(id);
  sheet.beginSection("Called by");
  sheet.addMany(callers.size(), [&sheet, &model, callers](size_t i) {
    const OperatorRef caller = callers[i].caller;
    sheet.addLink(toQt(callers[i].role), caller, operatorTitle(model, caller),
                  {"in " + subgraphTitle(model, caller.subgraph)});
  });
  addEnds(sheet, id);
  for (const Signature& signature : model.signatures) {
    if (signature.subgraph != id) continue;
    sheet.beginSection("Signature " + displayText(signature.key));
    for (const auto* entries : {&signature.inputs, &signature.outputs})
      sheet.addMany(entries->size(), [&sheet, id, entries](size_t i) {
        sheet.addTensorLink(displayText((*entries)[i].name), {id, (*entries)[i].tensor});
      });
  }
  addOperatorCounts(sheet, {id});
}

}  // namespace flatlens
