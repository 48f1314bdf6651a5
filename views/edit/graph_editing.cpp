#include "views/edit/graph_editing.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QMimeData>
#include <QPointer>

#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "core/tools/edit/fragment.h"
#include "views/document/plain_text.h"
#include "views/edit/forms.h"

namespace flatlens {
namespace {

/// The content is a model file.
constexpr auto operatorsMimeType = "application/x-flatlens-operators";

void applyAndSelectAdded(Document& document, SubgraphId subgraph, const Edit& edit) {
  const ModelPtr before = document.model();
  if (!document.apply(edit)) return;
  std::vector<EntityRef> added;
  for (const OperatorId id : document.model()->subgraphs[subgraph].order)
    if (!before->find(OperatorRef{subgraph, id})) added.emplace_back(OperatorRef{subgraph, id});
  if (added.empty()) return;
  document.select(added);
  document.scrollTo(added.back());
}

/// The chosen type becomes the edit's second word.
void addFromPalette(Workbench& workbench, Document& document, const QString& title, SubgraphId subgraph,
                    const Edit& edit) {
  showOperatorPalette(&workbench, title, document.model()->format,
                      [owner = QPointer(&document), subgraph, edit](const std::string& type) {
                        Edit complete = edit;
                        complete.words.insert(complete.words.begin() + 1, type);
                        if (owner) applyAndSelectAdded(*owner, subgraph, complete);
                      });
}

}  // namespace

std::set<OperatorId> selectedOperators(const Document& document) {
  std::set<OperatorId> ids;
  for (const EntityRef& entity : document.selection())
    if (const auto* op = std::get_if<OperatorRef>(&entity); op && op->subgraph == document.currentSubgraph())
      ids.insert(op->id);
  return ids;
}

std::vector<TensorId> selectedTensors(const Document& document) {
  std::vector<TensorId> ids;
  for (const EntityRef& entity : document.selection())
    if (const auto* tensor = std::get_if<TensorRef>(&entity); tensor && tensor->subgraph == document.currentSubgraph())
      ids.push_back(tensor->id);
  return ids;
}

void insertOperator(Workbench& workbench, Document& document) {
  const EntityRef selected = document.selected();
  const SubgraphId subgraph = document.currentSubgraph();
  if (owningSubgraph(selected) == subgraph) {
    if (const auto* tensor = std::get_if<TensorRef>(&selected)) return insertOperatorOn(workbench, document, *tensor);
    if (const auto* op = std::get_if<OperatorRef>(&selected); op && !(*document.model())[*op].outputs.empty())
      return insertOperatorOn(workbench, document, {subgraph, (*document.model())[*op].outputs.front()});
  }
  addFromPalette(workbench, document, "Add an Operator", subgraph, {{"add-op", "--in", locationText(subgraph)}});
}

void insertOperatorOn(Workbench& workbench, Document& document, TensorRef tensor, OperatorId reader) {
  Edit edit{{"insert-op", referenceText(tensor)}};
  if (reader) edit.words.insert(edit.words.end(), {"--before", referenceText(OperatorRef{tensor.subgraph, reader})});
  addFromPalette(workbench, document, "Insert an Operator on " + toQt(describe(*document.model(), tensor)),
                 tensor.subgraph, edit);
}

void branchOperatorOff(Workbench& workbench, Document& document, TensorRef tensor) {
  addFromPalette(workbench, document, "Add a Reader of " + toQt(describe(*document.model(), tensor)), tensor.subgraph,
                 {{"add-op", "--input", referenceText(tensor)}});
}

void replaceOperator(Workbench& workbench, Document& document, OperatorRef ref) {
  showOperatorPalette(&workbench, "Replace " + toQt(describe(*document.model(), ref)), document.model()->format,
                      [owner = QPointer(&document), ref](const std::string& type) {
                        if (owner) owner->apply({{"replace-op", referenceText(ref), type}});
                      });
}

void deleteSelection(Document& document) {
  Edit edit{{"delete-op"}};
  for (const OperatorId id : selectedOperators(document))
    edit.words.push_back(referenceText(OperatorRef{document.currentSubgraph(), id}));
  if (edit.words.size() > 1) document.apply(edit);
}

void copySelection(Workbench& workbench, const Document& document) {
  const std::set<OperatorId> ops = selectedOperators(document);
  if (ops.empty()) return workbench.showStatus("Select the operators to copy.");
  const Bytes file = copyOperators(*document.model(), document.currentSubgraph(), ops);
  auto* data = new QMimeData;
  data->setData(operatorsMimeType, QByteArray(file.text().data(), static_cast<qsizetype>(file.size())));
  QApplication::clipboard()->setMimeData(data);
  workbench.showStatus("Copied " + countText(std::ssize(ops), "operator"));
}

bool canPaste() {
  const QMimeData* data = QApplication::clipboard()->mimeData();
  return data && data->hasFormat(operatorsMimeType);
}

void pasteOperators(Document& document) {
  if (!canPaste()) return;
  const QByteArray file = QApplication::clipboard()->mimeData()->data(operatorsMimeType);
  const SubgraphId subgraph = document.currentSubgraph();
  Edit edit{{"paste", inlineFile(Bytes::copyOf(file.constData(), file.size())), "--in", locationText(subgraph)}};
  for (const TensorId id : selectedTensors(document))
    edit.words.insert(edit.words.end(), {"--input", referenceText(TensorRef{subgraph, id})});
  applyAndSelectAdded(document, subgraph, edit);
}

void rewire(Workbench& workbench, Document& document, const RewireRequest& request) {
  const Model& model = *document.model();
  if (!model.find(request.target)) return;
  const Operator& op = model[request.target];
  const OpSpec& spec = opSpec(op.type());
  const size_t places = std::max(op.inputs.size() + spec.inputs.isOpen(), spec.inputs.size());
  const auto connectTo = [&document, request](size_t position) {
    document.apply(
        {{"connect", referenceText(request.target), std::to_string(position), referenceText(request.tensor)}});
  };
  if (request.input >= 0 || places == 1) return connectTo(std::max(request.input, 0));
  if (places == 0) return workbench.showStatus(displayText(op.type()) + " takes no input.");
  auto* menu = new QMenu(&workbench);
  menu->setObjectName("rewireMenu");
  menu->setAttribute(Qt::WA_DeleteOnClose);
  for (size_t i = 0; i < places; ++i) {
    const TensorRef present{request.target.subgraph, i < op.inputs.size() ? op.inputs[i] : TensorId()};
    QString text = "As " + toQt(spec.inputRole(static_cast<int>(i)));
    if (model.find(present))
      text += ", in place of " + menu->fontMetrics().elidedText(toQt(describe(model, present)), Qt::ElideMiddle,
                                                                menu->fontMetrics().averageCharWidth() * 50);
    menu->addAction(withoutMnemonics(text), &document, [connectTo, i] { connectTo(i); });
  }
  menu->popup(request.globalPosition);
}

}  // namespace flatlens
