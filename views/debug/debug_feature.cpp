#include "views/debug/debug_feature.h"

#include <QFileDialog>
#include <QGuiApplication>
#include <QInputDialog>
#include <QMenu>

#include "core/model/references.h"
#include "core/tools/debug/what_if.h"
#include "views/debug/findings_panel.h"
#include "views/debug/inputs_panel.h"
#include "views/debug/plot_panel.h"
#include "views/debug/run_commands.h"
#include "views/debug/run_views.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"

namespace flatlens {
namespace {

struct DebugPanels {
  Workbench* workbench;
  QWidget* run;
  InputsPanel* inputs;
  FindingsPanel* findings;
  PlotPanel* plot;
  QWidget* result;
};

void replaceFromFile(Workbench& workbench, DebugSession& session, TensorRef tensor) {
  const std::string path = QFileDialog::getOpenFileName(&workbench, "Choose the Value to Go On With").toStdString();
  if (path.empty()) return;
  session.move([path, tensor, options = session.inputs().options](Debugger& debugger, const Progress&) {
    const ArrayPtr current = debugger.timeline().machine().value(tensor);
    debugger.setValue(tensor, share(loadReplacement(path, debugger.model(), tensor, current, options).value));
  });
}

void replaceElement(Document& document, const InspectedElement& element, const QString& text) {
  DebugSession::of(&document)->move([element, typed = text.trimmed().toStdString()](Debugger& debugger,
                                                                                    const Progress& progress) {
    const ArrayPtr current = valueNow(debugger.timeline(), element.tensor, progress);
    const Quantization& quantization = debugger.model()[element.tensor].quantization;
    require(!element.real || !quantization.isPerChannel(), "switch to stored values to change this tensor");
    debugger.setValue(element.tensor,
                      share(withElement(*current, element.index, typed, element.real ? quantization : Quantization())));
  });
}

void addOperatorActions(const DebugPanels& panels, QMenu& menu, DebugSession& session, OperatorRef op) {
  const std::string type = (*session.document().model())[op].type();
  menu.addAction(themedIcon("run"), "Run to Here", [&session, op] { runToOperator(session, op); });
  menu.addAction(themedIcon("breakpoint"), "Toggle Breakpoint", [&session, op] { toggleBreakpoint(session, op); });
  menu.addAction("Break in Iteration…", [panels, &session, op] {
    bool chosen = false;
    const int iteration = QInputDialog::getInt(panels.workbench, "Break in Iteration",
                                               "Iteration of the innermost loop, from 0:", 0, 0, INT_MAX, 1, &chosen);
    if (chosen) session.addBreakpoint({.op = op, .iteration = iteration});
  });
  menu.addAction("Break on Every " + withoutMnemonics(displayText(type)),
                 [&session, type] { session.addBreakpoint({.kind = Breakpoint::Kind::OperatorType, .name = type}); });
  if (const RunSnapshot* run = session.run(); run && !run->pause.stack.empty() && run->pause.stack.back().op == op)
    menu.addAction("Supply Its Outputs…", [panels, &session] { supplyOutputs(*panels.workbench, session); });
}

void addTensorActions(const DebugPanels& panels, QMenu& menu, DebugSession& session, TensorRef tensor) {
  const Model& model = *session.document().model();
  if (session.run())
    menu.addAction("Replace in This Run…",
                   [panels, &session, tensor] { replaceFromFile(*panels.workbench, session, tensor); });
  if (model.isConstant(model[tensor])) return;
  menu.addAction(std::ranges::count(session.watches(), tensor) > 0 ? "Stop Watching" : "Watch",
                 [panels, &session, tensor] {
                   session.toggleWatch(tensor);
                   panels.workbench->showDock(panels.run);
                 });
  menu.addAction("Plot Over the Run", [panels, tensor] { panels.plot->plot(tensor); });
  menu.addAction("Break When…", [panels, &session, tensor] {
    const QString test = QInputDialog::getText(panels.workbench, "Break When",
                                               toQt(fmt::format("A test on {}:", fmt::join(conditionMeasures, ", "))),
                                               QLineEdit::Normal, "max > 6");
    const std::vector<std::string> words{"when", referenceText(tensor), test.simplified().remove(' ').toStdString()};
    if (!test.isEmpty())
      attempt(panels.workbench, "That is not a condition.",
              [&] { session.addBreakpoint(parseBreakpoint(*session.document().model(), words)); });
  });
  if (model[tensor].isVariable)
    menu.addAction("Break on a Write", [&session, tensor] {
      session.addBreakpoint({.kind = Breakpoint::Kind::VariableWrite, .tensor = tensor});
    });
}

void addDebugHooks(const DebugPanels& panels) {
  WorkbenchHooks& hooks = panels.workbench->hooks();
  hooks.contextMenus.emplace_back([panels](QMenu& menu, Document& document, const EntityRef& entity) {
    menu.addSeparator();
    if (const auto* op = std::get_if<OperatorRef>(&entity))
      addOperatorActions(panels, menu, *DebugSession::of(&document), *op);
    if (const auto* tensor = std::get_if<TensorRef>(&entity))
      addTensorActions(panels, menu, *DebugSession::of(&document), *tensor);
  });
  hooks.elementMenus.emplace_back([panels](QMenu& menu, Document& document, const InspectedElement& element) {
    if (!element.computed) return;
    menu.addAction(themedIcon("question"), "Explain This Element", [panels, &document, element] {
      panels.findings->explain(*DebugSession::of(&document), element.tensor, element.index);
    });
    menu.addAction("Plot This Element", [panels, element] { panels.plot->plot(element.tensor, element.index); });
  });
  hooks.elementEditors.push_back(
      {[](Document&, const InspectedElement& element) { return element.computed; }, replaceElement});
  hooks.fileDrops.emplace_back([panels](const QStringList& paths) {
    const Document* document = panels.workbench->currentDocument();
    if (document) panels.inputs->feed(paths);
    if (document && drawsResult(*DebugSession::of(document))) panels.workbench->showDock(panels.result);
    return document != nullptr;
  });
}

void addFileCommands(const DebugPanels& panels) {
  Workbench& workbench = *panels.workbench;
  workbench.menu(MenuId::Run).addSeparator();
  workbench.addDocumentCommand(MenuId::Run, {"Feed Input Fi&les…"}, [panels](Document&) {
    panels.inputs->feed(
        QFileDialog::getOpenFileNames(panels.workbench, "Choose Inputs; More Files Than Inputs Make a Sequence"));
  });
  const auto match = [panels](Document& document, const QString& path) {
    if (!path.isEmpty()) panels.findings->match(*DebugSession::of(&document), path);
  };
  workbench.addDocumentCommand(MenuId::Run, {"Match a &Device's Log or .npz…"}, [=, &workbench](Document& document) {
    match(document, QFileDialog::getOpenFileName(&workbench, "Choose the Expected Tensors"));
  });
  workbench.addDocumentCommand(MenuId::Run, {"Match a De&vice's Folder…"}, [=, &workbench](Document& document) {
    match(document, QFileDialog::getExistingDirectory(&workbench, "Choose the Folder of Expected Tensors"));
  });
}

}  // namespace

void installDebugger(Workbench& workbench) {
  // First, since the panels and commands look for the session when they hear of a document.
  QObject::connect(&workbench, &Workbench::documentOpened, &workbench,
                   [&workbench](Document* document) { showRunInDocument(*new DebugSession(workbench, *document)); });
  const DebugPanels panels{&workbench,
                           makeRunPanel(workbench),
                           new InputsPanel(workbench),
                           new FindingsPanel(workbench),
                           new PlotPanel(workbench),
                           makeResultPanel(workbench)};
  workbench.addDock("run", "Run", panels.run, Qt::LeftDockWidgetArea, true);
  workbench.addDock("inputs", "Inputs", panels.inputs, Qt::RightDockWidgetArea, true);
  workbench.addDock("result", "Result", panels.result, Qt::RightDockWidgetArea);
  workbench.addDock("findings", "Elements", panels.findings, Qt::RightDockWidgetArea);
  workbench.addDock("plot", "Plot", panels.plot, Qt::BottomDockWidgetArea);

  installRunCommands(workbench, [panels] { panels.workbench->showDock(panels.run); });
  addFileCommands(panels);
  addDebugHooks(panels);
  QObject::connect(&workbench, &Workbench::graphViewCreated, &workbench, [](Document* document, GraphView* view) {
    QObject::connect(view, &GraphView::selectionChanged, document, [document](const std::vector<EntityRef>& selection) {
      const TensorRef* tensor = selection.size() == 1 ? std::get_if<TensorRef>(&selection.front()) : nullptr;
      // A right click selects too, and a dock that opened then would move the graph from under its menu.
      const bool forMenu = QGuiApplication::mouseButtons().testFlag(Qt::RightButton);
      if (tensor && !forMenu && DebugSession::of(document)->run()) document->inspect(*tensor);
    });
  });
}

}  // namespace flatlens
