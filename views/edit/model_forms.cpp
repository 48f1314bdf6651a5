#include <QCheckBox>
#include <QFileInfo>
#include <QLineEdit>

#include "core/base/text.h"
#include "core/base/zip.h"
#include "core/model/problem.h"
#include "core/model/references.h"
#include "core/tools/edit/model_info.h"
#include "views/document/plain_text.h"
#include "views/edit/edit_form.h"
#include "views/edit/forms.h"

namespace flatlens {
namespace {

/// Fields that each stand for one edit, which is made when the field is changed.
class Changes {
 public:
  explicit Changes(EditForm& form) : form_(form) {}

  /// The text becomes the edit's last word.
  void addLine(const QString& label, std::string_view text, const Edit& start) {
    QLineEdit* line = form_.addLine(label, toQt(text));
    makers_.emplace_back([line, start, former = line->text()](std::vector<Edit>& edits) {
      if (line->text() != former) edits.emplace_back(start).words.push_back(typedText(*line));
    });
  }

  void addCheck(const QString& label, bool checked, const Edit& edit) {
    QCheckBox* box = form_.addCheck(label, checked);
    makers_.emplace_back([box, edit](std::vector<Edit>& edits) {
      if (box->isChecked()) edits.push_back(edit);
    });
  }

  /// A file, and the name that it gets in the model.
  void addNamedFile(const std::string& verb) {
    QLineEdit* file = form_.addFile("Add or replace", "All files (*)");
    QLineEdit* name = form_.addLine("Under the name", {}, "The file's own");
    makers_.emplace_back([=](std::vector<Edit>& edits) {
      const QString given = name->text().isEmpty() ? QFileInfo(file->text()).fileName() : name->text();
      if (!file->text().isEmpty()) edits.push_back({{verb, given.toStdString(), typedText(*file)}});
    });
  }

  void start() {
    form_.start([makers = makers_] {
      std::vector<Edit> edits;
      for (const auto& make : makers) make(edits);
      return edits;
    });
  }

 private:
  EditForm& form_;
  std::vector<std::function<void(std::vector<Edit>&)>> makers_;
};

QString removalText(std::string_view name, size_t bytes) {
  return QString("Remove %1 (%2)").arg(displayText(name), toQt(byteSizeText(bytes)));
}

}  // namespace

void showNamesForm(Workbench& workbench, Document& document, SubgraphId subgraph) {
  constexpr size_t mostEntries = 10;
  const Model& model = *document.model();
  Changes changes(*new EditForm(workbench, document, "Name and Signatures of " + toQt(describe(model, subgraph))));
  changes.addLine("Subgraph", model.subgraphs[subgraph].name, {{"rename-subgraph", locationText(subgraph)}});
  bool hasSignature = false;
  for (const Signature& signature : model.signatures) {
    if (signature.subgraph != subgraph) continue;
    hasSignature = true;
    for (const bool isInput : {true, false}) {
      const std::vector<SignatureEntry>& entries = isInput ? signature.inputs : signature.outputs;
      for (size_t i = 0; i < std::min(entries.size(), mostEntries); ++i)
        changes.addLine(
            QString(isInput ? "Input %1" : "Output %1")
                .arg(toQt(referenceText(TensorRef{subgraph, entries[i].tensor}))),
            entries[i].name,
            {{isInput ? "rename-signature-input" : "rename-signature-output", signature.key, entries[i].name}});
    }
    changes.addLine("Signature key", signature.key, {{"rename-signature", signature.key}});
    changes.addCheck("Remove this signature", false, {{"remove-signature", signature.key}});
  }
  if (!hasSignature) changes.addLine("New signature", "", {{"add-signature", "--in", locationText(subgraph)}});
  changes.start();
}

void showModelInfoForm(Workbench& workbench, Document& document) {
  const Record info = readModelInfo(*document.model());
  Changes changes(*new EditForm(workbench, document, "Model Metadata"));
  for (const QString label : {"Name", "Description", "Version", "Author", "License"}) {
    const std::string field = label.toLower().toStdString();
    changes.addLine(label, info.text(field), {{"set-model-info", field}});
  }
  changes.start();
}

void showPackedFilesForm(Workbench& workbench, Document& document) {
  const Bytes& archive = document.model()->appendix.archive;
  const std::vector<ZipMember> members = archive.empty() ? std::vector<ZipMember>() : readZip(archive);
  Changes changes(*new EditForm(workbench, document, "Packed Files"));
  for (const ZipMember& member : members)
    changes.addCheck(removalText(member.name, member.content.size()), false, {{"remove-file", member.name}});
  changes.addNamedFile("pack-file");
  changes.start();
}

void showMetadataEntriesForm(Workbench& workbench, Document& document) {
  const Model& model = *document.model();
  Changes changes(*new EditForm(workbench, document, "Metadata Entries"));
  for (const Metadata& entry : model.metadata)
    changes.addCheck(removalText(entry.name, model.findMetadata(entry.name).value_or(Bytes()).size()), false,
                     {{"remove-metadata", entry.name}});
  changes.addNamedFile("set-metadata");
  changes.start();
}

void showCleanUpForm(Workbench& workbench, Document& document) {
  Changes changes(*new EditForm(workbench, document, "Clean Up"));
  changes.addCheck("Fold constants, except where that expands data", true, {{"fold-constants", "--no-growth"}});
  changes.addCheck("Fold all constants, also compressed weights", false, {{"fold-constants"}});
  changes.addCheck("Prune what no output or effect needs", true, {{"prune"}});
  changes.addCheck("Merge equal buffers", true, {{"merge-buffers"}});
  changes.addCheck("Strip the names of inner tensors", false, {{"strip-names"}});
  changes.start();
}

}  // namespace flatlens
