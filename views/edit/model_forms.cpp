#include <QFileInfo>
#include <QLineEdit>

#include "core/base/text.h"
#include "core/base/zip.h"
#include "core/model/references.h"
#include "core/tools/edit/model_info.h"
#include "views/document/plain_text.h"
#include "views/edit/edit_form.h"
#include "views/edit/forms.h"

namespace flatlens {
namespace {

/// Adds a file and the name that it gets in the model, and shows the form.
void startWithNamedFile(EditForm& form, const std::string& verb) {
  QLineEdit* file = form.addFile("Add or replace", "All files (*)");
  QLineEdit* name = form.addLine("Under the name", {}, "The file's own");
  form.start([=]() -> std::vector<Edit> {
    if (file->text().isEmpty()) return {};
    const QString given = name->text().isEmpty() ? QFileInfo(file->text()).fileName() : name->text();
    return {Edit{{verb, given.toStdString(), typedText(*file)}}};
  });
}

QString removalText(std::string_view name, size_t bytes) {
  return QString("Remove %1 (%2)").arg(displayText(name), toQt(byteSizeText(bytes)));
}

}  // namespace

void showNamesForm(Workbench& workbench, Document& document, SubgraphId subgraph) {
  constexpr size_t mostEntries = 10;
  const Model& model = *document.model();
  auto* form = new EditForm(workbench, document, "Name and Signatures of " + toQt(describe(model, subgraph)));
  form->addLineForEdit("Subgraph", model.subgraphs[subgraph].name, {{"rename-subgraph", locationText(subgraph)}});
  bool hasSignature = false;
  for (const Signature& signature : model.signatures) {
    if (signature.subgraph != subgraph) continue;
    hasSignature = true;
    for (const bool isInput : {true, false}) {
      const std::vector<SignatureEntry>& entries = isInput ? signature.inputs : signature.outputs;
      for (size_t i = 0; i < std::min(entries.size(), mostEntries); ++i)
        form->addLineForEdit(
            QString(isInput ? "Input %1" : "Output %1")
                .arg(toQt(referenceText(TensorRef{subgraph, entries[i].tensor}))),
            entries[i].name,
            {{isInput ? "rename-signature-input" : "rename-signature-output", signature.key, entries[i].name}});
    }
    form->addLineForEdit("Signature key", signature.key, {{"rename-signature", signature.key}});
    form->addCheckForEdit("Remove this signature", false, {{"remove-signature", signature.key}});
  }
  if (!hasSignature) form->addLineForEdit("New signature", "", {{"add-signature", "--in", locationText(subgraph)}});
  form->start();
}

void showModelInfoForm(Workbench& workbench, Document& document) {
  const Record info = readModelInfo(*document.model());
  auto* form = new EditForm(workbench, document, "Model Metadata");
  for (const QString label : {"Name", "Description", "Version", "Author", "License"}) {
    const std::string field = label.toLower().toStdString();
    form->addLineForEdit(label, info.text(field), {{"set-model-info", field}});
  }
  form->start();
}

void showPackedFilesForm(Workbench& workbench, Document& document) {
  const Bytes& archive = document.model()->appendix.archive;
  const std::vector<ZipMember> members = archive.empty() ? std::vector<ZipMember>() : readZip(archive);
  auto* form = new EditForm(workbench, document, "Packed Files");
  for (const ZipMember& member : members)
    form->addCheckForEdit(removalText(member.name, member.content.size()), false, {{"remove-file", member.name}});
  startWithNamedFile(*form, "pack-file");
}

void showMetadataEntriesForm(Workbench& workbench, Document& document) {
  const Model& model = *document.model();
  auto* form = new EditForm(workbench, document, "Metadata Entries");
  for (const Metadata& entry : model.metadata)
    form->addCheckForEdit(removalText(entry.name, model.findMetadata(entry.name).value_or(Bytes()).size()), false,
                          {{"remove-metadata", entry.name}});
  startWithNamedFile(*form, "set-metadata");
}

void showCleanUpForm(Workbench& workbench, Document& document) {
  auto* form = new EditForm(workbench, document, "Clean Up");
  form->addCheckForEdit("Fold constants, except where that expands data", true, {{"fold-constants", "--no-growth"}});
  form->addCheckForEdit("Fold all constants, also compressed weights", false, {{"fold-constants"}});
  form->addCheckForEdit("Prune what no output or effect needs", true, {{"prune"}});
  form->addCheckForEdit("Merge equal buffers", true, {{"merge-buffers"}});
  form->addCheckForEdit("Strip the names of inner tensors", false, {{"strip-names"}});
  form->start();
}

}  // namespace flatlens
