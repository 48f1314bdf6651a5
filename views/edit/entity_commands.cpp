#include <QMenu>

#include "core/analysis/data_flow.h"
#include "core/base/text.h"
#include "core/model/connections.h"
#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "core/tools/edit/fragment.h"
#include "core/tools/edit/surgery.h"
#include "views/document/plain_text.h"
#include "views/edit/editor_parts.h"
#include "views/edit/forms.h"
#include "views/edit/graph_editing.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

class CommandMenu {
 public:
  CommandMenu(QMenu& menu, Workbench& workbench, Document& document)
      : menu_(menu), workbench_(workbench), document_(document), model_(*document.model()) {}

  void addFor(OperatorRef ref) {
    const Operator& op = model_[ref];
    const std::set<OperatorId> selected = selectedOperators(document_);
    if (selected.size() <= 1) {
      if (!op.outputs.empty())
        add("Insert Operator After…", insertOperatorOn, TensorRef{ref.subgraph, op.outputs[0]}, OperatorId())
            ->setIcon(themedIcon("add"));
      add("Replace With…", replaceOperator, ref);
      add("Connections…", showConnectionsForm, ref);
      addConstants(ref);
      addCallees(ref);
      if (!op.code->custom.empty()) add("Add Option…", showCustomOptionForm, ref);
      if (!op.outputs.empty() && !op.inputs.empty()) addEdit("Bypass", {{"bypass", referenceText(ref)}});
    }
    if (!selected.contains(ref.id)) return;
    menu_.addSeparator();
    add(selected.size() > 1 ? "Copy Operators" : "Copy Operator", copySelection)->setIcon(themedIcon("copy"));
    add("Extract as a Model", [edit = extractionOf(ref.subgraph, selected)](Workbench& workbench, Document& document) {
      openExtractedPart(workbench, document, *applyEdit(*document.model(), edit));
    });
    add("Delete", [](Workbench&, Document& document) { deleteSelection(document); })->setIcon(themedIcon("delete"));
  }

  void addFor(TensorRef ref) {
    const Subgraph& subgraph = model_.subgraphs[ref.subgraph];
    const bool isInput = contains(subgraph.inputs, ref.id);
    if (isInput) add("Resize…", showResizeForm, ref.subgraph);
    add("Type and Shape…", showDeclarationForm, ref);
    add("Quantization…", showQuantizationForm, ref);
    add(model_.isConstant(model_[ref]) ? "Replace Data…" : "Make a Constant…", showDataForm, ref);
    if (ref.subgraph == model_.mainSubgraph() && (isInput || contains(subgraph.outputs, ref.id)))
      add(isInput ? "Metadata and Normalisation…" : "Metadata and Labels…", showPortInfoForm, ref);
    menu_.addSeparator();
    addInsertions(ref);
    add("Add a Reader…", branchOperatorOff, ref);
    if (canPaste()) add("Paste as Its Reader", [](Workbench&, Document& document) { pasteOperators(document); });
    menu_.addSeparator();
    addPortEdits(ref, subgraph.inputs, "input");
    addPortEdits(ref, subgraph.outputs, "output");
    add("Extract From Here…", showExtractForm, ref.subgraph, std::vector{ref.id}, std::vector<TensorId>());
    add("Extract Up to Here…", showExtractForm, ref.subgraph, std::vector<TensorId>(), std::vector{ref.id});
    if (!usedTensors(subgraph)[ref.id.value]) addEdit("Delete", {{"delete-tensor", referenceText(ref)}});
  }

  void addFor(SubgraphId id) {
    add("Add Operator…", [id](Workbench& workbench, Document& document) {
      document.reveal(id);
      insertOperator(workbench, document);
    })->setIcon(themedIcon("add"));
    add("Add Input…", showNewTensorForm, OperatorRef{id, {}}, size_t{0});
    add("Paste", [](Workbench&, Document& document) { pasteOperators(document); })->setEnabled(canPaste());
    menu_.addSeparator();
    add("Name and Signatures…", showNamesForm, id);
    add("Duplicate Subgraph", [id](Workbench&, Document& document) {
      if (document.apply({{"duplicate-subgraph", locationText(id)}}))
        document.reveal(document.model()->subgraphs.ids().back());
    });
    addEdit("Delete Subgraph", {{"delete-subgraph", locationText(id)}})->setEnabled(model_.subgraphs.size() > 1);
  }

 private:
  /// It runs once the menu is gone, since an edit may destroy the menu's owner.
  QAction* addAction(QMenu& menu, const QString& text, std::function<void(Workbench&, Document&)> run) {
    QAction* action = menu.addAction(withoutMnemonics(text));
    QObject::connect(action, &QAction::triggered, &document_,
                     [&workbench = workbench_, &document = document_, run = std::move(run)] {
                       QMetaObject::invokeMethod(
                           &document,
                           [&workbench, &document, run] {
                             attempt(&workbench, "The command failed.", [&] { run(workbench, document); });
                           },
                           Qt::QueuedConnection);
                     });
    return action;
  }

  template <typename Run, typename... Arguments>
  QAction* add(const QString& text, Run run, Arguments... arguments) {
    return addAction(menu_, text,
                     [=](Workbench& workbench, Document& document) { run(workbench, document, arguments...); });
  }

  QAction* addEdit(const QString& text, const Edit& edit, QMenu* submenu = nullptr) {
    return addAction(submenu ? *submenu : menu_, text,
                     [edit](Workbench&, Document& document) { document.apply(edit); });
  }

  void addConstants(OperatorRef ref) {
    const OpSpec& spec = opSpec(model_[ref].type());
    const size_t roles = spec.inputs.size();
    if (roles < 2 && !spec.inputs.isOpen()) return;
    QMenu* submenu = menu_.addMenu("New Constant As");
    for (size_t role = 0; role < roles; ++role) {
      const size_t position =
          role + 1 == roles && spec.inputs.isOpen() ? std::max(role, model_[ref].inputs.size()) : role;
      addAction(*submenu, toQt(spec.inputRole(static_cast<int>(position))) + "…",
                [ref, position](Workbench& workbench, Document& document) {
                  showNewTensorForm(workbench, document, ref, position);
                });
    }
  }

  void addCallees(OperatorRef ref) {
    const Record& options = model_[ref].options;
    if (!options) return;
    for (const Field& field : options.type()->fields) {
      if (field.referent != Referent::Subgraph || field.kind != FieldKind::Scalar) continue;
      QMenu* submenu = menu_.addMenu(QString("Point Its %1 At").arg(toQt(field.name).section('_', 0, 0)));
      for (const SubgraphId id : model_.subgraphs.ids()) {
        QAction* action = addEdit(subgraphTitle(model_, id),
                                  {{"set-option", referenceText(ref), field.name, locationText(id)}}, submenu);
        checkable(action, options.integer(field.name) == id.value);
      }
    }
  }

  void addInsertions(TensorRef ref) {
    constexpr size_t mostReaders = 20;
    add("Insert Operator…", insertOperatorOn, ref, OperatorId())->setIcon(themedIcon("add"));
    const Connections connections(model_.subgraphs[ref.subgraph]);
    const std::span<const OperatorId> readers = connections.consumers(ref.id);
    if (readers.size() < 2) return;
    QMenu* submenu = menu_.addMenu("Insert Operator Only Before");
    for (const OperatorId reader : readers.first(std::min(readers.size(), mostReaders)))
      addAction(*submenu, toQt(describe(model_, OperatorRef{ref.subgraph, reader})) + "…",
                [ref, reader](Workbench& workbench, Document& document) {
                  insertOperatorOn(workbench, document, ref, reader);
                });
  }

  void addPortEdits(TensorRef ref, const std::vector<TensorId>& ports, const std::string& noun) {
    const QString title = noun == "input" ? "Input" : "Output";
    const auto position = std::ranges::find(ports, ref.id) - ports.begin();
    if (position == std::ssize(ports)) {
      addEdit("Make an " + title, {{"add-" + noun, referenceText(ref)}});
      return;
    }
    addEdit(QString("Remove From the %1s").arg(title), {{"remove-" + noun, referenceText(ref)}});
    if (position > 0)
      addEdit(QString("Move %1 Earlier").arg(title),
              {{"move-" + noun, referenceText(ref), std::to_string(position - 1)}});
    if (position + 1 < std::ssize(ports))
      addEdit(QString("Move %1 Later").arg(title),
              {{"move-" + noun, referenceText(ref), std::to_string(position + 1)}});
  }

  QMenu& menu_;
  Workbench& workbench_;
  Document& document_;
  const Model& model_;
};

}  // namespace

void addEntityCommands(QMenu& menu, Workbench& workbench, Document& document, const EntityRef& entity) {
  if (!document.model()->dialect().canBeEdited || !entityExists(*document.model(), entity)) return;
  CommandMenu commands(menu, workbench, document);
  if (const auto* op = std::get_if<OperatorRef>(&entity))
    commands.addFor(*op);
  else if (const auto* tensor = std::get_if<TensorRef>(&entity))
    commands.addFor(*tensor);
  else if (const SubgraphId subgraph = owningSubgraph(entity) ? owningSubgraph(entity) : document.currentSubgraph())
    commands.addFor(subgraph);
}

}  // namespace flatlens
