#include "views/edit/editor.h"

#include <QMenu>
#include <QPushButton>

#include "core/model/references.h"
#include "core/tools/edit/fragment.h"
#include "views/document/plain_text.h"
#include "views/edit/editor_parts.h"
#include "views/edit/forms.h"
#include "views/edit/graph_editing.h"
#include "views/theme/icons.h"

namespace flatlens {
namespace {

/// Keys that text fields and tables use too act on the model only while a graph has the focus.
void installGraphEdits(Workbench& workbench) {
  workbench.menu(MenuId::Edit).addSeparator();
  const QList<QAction*> onGraph{
      workbench.addDocumentCommand(MenuId::Edit, {"&Copy Operators", QKeySequence::Copy, "copy"},
                                   [&workbench](Document& document) { copySelection(workbench, document); }),
      workbench.addDocumentCommand(MenuId::Edit, {"&Paste Operators", QKeySequence::Paste}, pasteOperators),
      workbench.addDocumentCommand(MenuId::Edit, {"&Delete Operators", QKeySequence(Qt::Key_Delete), "delete"},
                                   deleteSelection)};
  for (QAction* action : onGraph) action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
  workbench.addDocumentCommand(MenuId::Edit, {"&Insert Operator…", QKeySequence("Ctrl+Shift+A"), "add"},
                               [&workbench](Document& document) { insertOperator(workbench, document); });
  QObject::connect(
      &workbench, &Workbench::graphViewCreated, &workbench, [&workbench, onGraph](Document* document, GraphView* view) {
        if (!document->model()->dialect().canBeEdited) return;
        view->addActions(onGraph);
        view->setRewiringEnabled(true);
        QObject::connect(
            view, &GraphView::rewireRequested, document,
            [&workbench, document](const RewireRequest& request) { rewire(workbench, *document, request); });
      });
}

void extractFromSelection(Workbench& workbench, Document& document) {
  const SubgraphId subgraph = document.currentSubgraph();
  if (const std::set<OperatorId> ops = selectedOperators(document); ops.size() > 1)
    return openExtractedPart(workbench, document, *applyEdit(*document.model(), extractionOf(subgraph, ops)));
  showExtractForm(workbench, document, subgraph, {}, selectedTensors(document));
}

void installModelEdits(Workbench& workbench) {
  const auto add = [&workbench](const QString& text, void (*run)(Workbench&, Document&)) {
    workbench.addDocumentCommand(MenuId::Edit, {text},
                                 [&workbench, run](Document& document) { run(workbench, document); });
  };
  workbench.menu(MenuId::Edit).addSeparator();
  add("Resi&ze Inputs…",
      [](Workbench& bench, Document& document) { showResizeForm(bench, document, document.currentSubgraph()); });
  add("E&xtract…", extractFromSelection);
  add("Make Inputs and Outputs &Float", [](Workbench&, Document& document) { document.apply({{"float-io"}}); });
  add("Strip Boundary &Quantization", [](Workbench&, Document& document) { document.apply({{"strip-io"}}); });
  add("Store Weights Inline", [](Workbench&, Document& document) { document.apply({{"store-weights", "inline"}}); });
  add("Store Weights Outside", [](Workbench&, Document& document) { document.apply({{"store-weights", "outside"}}); });
  add("C&lean Up…", showCleanUpForm);
  add("Add Su&bgraph", [](Workbench&, Document& document) {
    if (document.apply({{"add-subgraph", fmt::format("subgraph_{}", document.model()->subgraphs.size())}}))
      document.reveal(document.model()->subgraphs.ids().back());
  });
  workbench.menu(MenuId::Edit).addSeparator();
  add("Name and Si&gnatures…",
      [](Workbench& bench, Document& document) { showNamesForm(bench, document, document.currentSubgraph()); });
  add("&Model Metadata…", showModelInfoForm);
  add("Metadata &Entries…", showMetadataEntriesForm);
  add("Pac&ked Files…", showPackedFilesForm);
}

QWidget* makeEditButton(Workbench& workbench, Document& document, const EntityRef& entity) {
  if (!document.model()->dialect().canBeEdited || std::holds_alternative<std::monostate>(entity)) return nullptr;
  const QString noun = std::holds_alternative<TensorRef>(entity)     ? "Tensor"
                       : std::holds_alternative<OperatorRef>(entity) ? "Operator"
                                                                     : "Subgraph";
  auto* button = new QPushButton(themedIcon("edit"), "Change This " + noun);
  button->setObjectName("editMenuButton");
  auto* menu = new QMenu(button);
  QObject::connect(menu, &QMenu::aboutToShow, &document, [menu, &workbench, &document, entity] {
    menu->clear();
    addEntityCommands(*menu, workbench, document, entity);
  });
  button->setMenu(menu);
  return button;
}

void installEntityEdits(Workbench& workbench) {
  WorkbenchHooks& hooks = workbench.hooks();
  hooks.contextMenus.emplace_back([&workbench](QMenu& menu, Document& document, const EntityRef& entity) {
    addEntityCommands(menu, workbench, document, entity);
  });
  hooks.propertySections.push_back({"Edit", [&workbench](Document& document, const EntityRef& entity) {
                                      return makeEditButton(workbench, document, entity);
                                    }});
  hooks.elementEditors.push_back({[](Document& document, const InspectedElement& element) {
                                    const Model& model = *document.model();
                                    return !element.computed && model.format->takesNewValues() &&
                                           model.find(element.tensor) && model.isConstant(model[element.tensor]);
                                  },
                                  [](Document& document, const InspectedElement& element, const QString& text) {
                                    Edit edit{{"set-values", referenceText(element.tensor), text.toStdString(), "--at",
                                               std::to_string(element.index)}};
                                    // A decimal comma would otherwise set two elements.
                                    require(!text.contains(',') ||
                                                (*document.model())[element.tensor].type == ElementType::String,
                                            "a cell takes one number, with a decimal point");
                                    if (element.real) edit.words.emplace_back("--real");
                                    document.apply(edit);
                                  }});
}

/// Tells what a new edit did beyond its words; the History dock has the rest.
void announceNotes(Workbench& workbench, Document* document) {
  QObject::connect(document, &Document::modelChanged, &workbench, [&workbench, document] {
    const History& history = document->history();
    if (!history.canUndo() || history.canRedo() || history.steps().back().notes.empty())
      return workbench.showStatus({});  // what it said was about another model
    const std::vector<EditNote>& notes = history.steps().back().notes;
    const QString others = notes.size() > 1 ? QString(" (and %1 more in History)").arg(notes.size() - 1) : QString();
    workbench.showStatus(displayText(notes.back().text) + others);
  });
}

}  // namespace

void installEditor(Workbench& workbench) {
  installGraphEdits(workbench);
  installModelEdits(workbench);
  installEntityEdits(workbench);
  installProblems(workbench);
  installHistory(workbench);
  installRecovery(workbench);
  QObject::connect(&workbench, &Workbench::documentOpened, &workbench,
                   [&workbench](Document* document) { announceNotes(workbench, document); });
}

}  // namespace flatlens
