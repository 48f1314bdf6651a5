#include "views/debug/run_commands.h"

#include <QFileDialog>
#include <QInputDialog>
#include <QMenu>

#include "core/runtime/profile.h"
#include "core/tools/debug/what_if.h"
#include "views/document/entity_text.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

OperatorRef selectedOperator(const Document& document) {
  const EntityRef selected = document.selected();
  require(std::holds_alternative<OperatorRef>(selected), "select an operator first");
  return std::get<OperatorRef>(selected);
}

/// The first step shows where the run begins, unless the run is already there.
DebugSession::Task unlessStarting(const DebugSession& session, DebugSession::Task task) {
  return session.run() || session.isBusy() ? std::move(task) : [](Debugger&, const Progress&) {};
}

void invokeAgain(DebugSession& session, bool freshState) {
  const bool first = !session.run();
  session.move([inputs = session.inputs(), freshState, first](Debugger& debugger, const Progress& progress) {
    Invocation next = inputs.invocation(debugger.model());
    next.freshState = freshState;
    if (!first) debugger.timeline().addInvocation(std::move(next));
    debugger.resume(progress);
  });
}

void findFirstNonFinite(Workbench& workbench, DebugSession& session) {
  session.move(
      [](Debugger& debugger, const Progress& progress) {
        debugger.setBreakpoints({{0, {.kind = Breakpoint::Kind::NonFinite}}});
        debugger.seek(0, progress);
        debugger.resume(progress);
      },
      [&workbench, &session] {
        if (session.run()->pause.reason == Pause::Reason::Finished)
          workbench.showStatus("No operator produces a NaN or an infinity on these inputs.");
      });
}

void measureRunTimes(Workbench& workbench, Document& document) {
  const auto work = [inputs = DebugSession::of(&document)->inputs(),
                     options = storedDebugOptions(workbench.target()).run,
                     path = document.path()](const ModelPtr& model, const Progress& progress) {
    const Invocation invocation = inputs.invocation(*model);
    Machine machine(modelToRun(model, path), options);
    RunTimes times;
    for (int round = 0; round < 2; ++round) {  // the first one prepares the kernels
      machine.start(invocation.entry, invocation.inputs);
      times.clear();
      for (const auto& [op, entry] : runWithProfile(machine, progress.stop)) times[op] = entry.milliseconds / 1000;
    }
    return times;
  };
  workbench.jobs()
      .run("Measuring run times", document, work,
           [&workbench, &document](RunTimes times) {
             double total = 0;
             for (const auto& [op, seconds] : times) total += seconds;
             document.setRunTimes(std::move(times));
             workbench.showStatus("One invocation takes " + durationText(total) +
                                  ". The operator table and the graph's colours can show where.");
           })
      .detach();
}

void addRunSettings(Workbench& workbench) {
  QAction* reference = workbench.addCommand(MenuId::Run, {"Use Reference &Kernels"}, [&workbench] {
    DebugOptions options = storedDebugOptions();
    options.run.kernels = options.run.kernels == KernelSet::Fast ? KernelSet::Reference : KernelSet::Fast;
    storeDebugOptions(options);
    workbench.showStatus("This applies from the next restart.");
  });
  checkable(reference, storedDebugOptions().run.kernels == KernelSet::Reference);
  workbench.addCommand(MenuId::Run, {"&History Budget…"}, [&workbench] {
    DebugOptions options = storedDebugOptions();
    bool chosen = false;
    const int megabytes = QInputDialog::getInt(&workbench, "History Budget",
                                               "Memory for going back in time, in MB, from the next restart:",
                                               static_cast<int>(options.historyBytes >> 20), 0, 1 << 20, 256, &chosen);
    options.historyBytes = static_cast<uint64_t>(megabytes) << 20;
    if (chosen) storeDebugOptions(options);
  });
}

}  // namespace

void toggleBreakpoint(DebugSession& session, OperatorRef op) {
  Breakpoints others = session.breakpoints();
  if (std::erase_if(others, [&](const auto& entry) { return entry.second.op == op; }) > 0)
    session.setBreakpoints(std::move(others));
  else
    session.addBreakpoint({.op = op});
}

void supplyOutputs(Workbench& workbench, DebugSession& session) {
  std::vector<std::string> paths;
  for (const QString& path : QFileDialog::getOpenFileNames(&workbench, "Choose a File for Each Output, or One .npz"))
    paths.push_back(path.toStdString());
  if (paths.empty()) return;
  session.move([paths, options = session.inputs().options](Debugger& debugger, const Progress&) {
    require(!debugger.pause().stack.empty(), "the run has finished");
    debugger.supplyOutputs(loadOutputs(paths, debugger.model(), debugger.pause().stack.back().op, options));
  });
}

void runToOperator(DebugSession& session, OperatorRef op) {
  session.move([op, starting = !session.run()](Debugger& debugger, const Progress& progress) {
    if (!starting || debugger.pause().stack.empty() || debugger.pause().stack.back().op != op)
      debugger.runTo(op, progress);
  });
}

void installRunCommands(Workbench& workbench, const std::function<void()>& onMove) {
  using Action = std::function<void(DebugSession&)>;
  const auto add = [&](const Workbench::Command& command, const Action& action) {
    return workbench.addDocumentCommand(MenuId::Run, command, [action, onMove](Document& document) {
      onMove();
      action(*DebugSession::of(&document));
    });
  };
  const auto moving = [](void (Debugger::*move)(const Progress&)) {
    return [move](Debugger& debugger, const Progress& progress) { (debugger.*move)(progress); };
  };
  QMenu& menu = workbench.menu(MenuId::Run);

  QAction* resume = add({"&Run or Continue", Qt::Key_F5, "run", "Run"}, [](DebugSession& session) {
    const RunSnapshot* run = session.run();
    if (session.isBusy()) return;
    if (run && run->pause.stack.empty() && run->invocation + 1 == run->invocationCount) session.stop();
    session.move([starting = !session.run()](Debugger& debugger, const Progress& progress) {
      if (!starting || !debugger.pauseIfAtBreakpoint()) debugger.resume(progress);
    });
  });
  QAction* pause = add({"&Pause", Qt::Key_F6, "pause"}, [](DebugSession& session) { session.pause(); });
  QAction* restart = add({"Res&tart", Qt::CTRL | Qt::SHIFT | Qt::Key_F5, "restart"}, [](DebugSession& session) {
    session.stop();
    session.move([](Debugger&, const Progress&) {});
  });
  QAction* stop = add({"&Stop", Qt::SHIFT | Qt::Key_F5, "stop"}, [](DebugSession& session) { session.stop(); });
  menu.addSeparator();
  QAction* over = add({"Step &Over", Qt::Key_F10, "step-over"}, [=](DebugSession& session) {
    session.move(unlessStarting(session, moving(&Debugger::stepOver)));
  });
  QAction* into = add({"Step &Into", Qt::Key_F11, "step-into"}, [](DebugSession& session) {
    session.move(unlessStarting(session, [](Debugger& debugger, const Progress&) { debugger.step(); }));
  });
  QAction* out = add({"Step O&ut", Qt::SHIFT | Qt::Key_F11, "step-out"},
                     [=](DebugSession& session) { session.move(moving(&Debugger::stepOut)); });
  add({"Run to &Here", Qt::CTRL | Qt::Key_F10},
      [](DebugSession& session) { runToOperator(session, selectedOperator(session.document())); });
  QAction* back = add({"Step &Back", Qt::SHIFT | Qt::Key_F10, "step-back"},
                      [=](DebugSession& session) { session.move(moving(&Debugger::stepBack)); });
  QAction* rewind = add({"Continue Back&wards", Qt::SHIFT | Qt::Key_F6, "run-back"},
                        [=](DebugSession& session) { session.move(moving(&Debugger::resumeBackwards)); });
  menu.addSeparator();
  add({"Invoke &Again, Keeping State", Qt::CTRL | Qt::Key_F5},
      [](DebugSession& session) { invokeAgain(session, false); });
  add({"Invoke Again with &Fresh State"}, [](DebugSession& session) { invokeAgain(session, true); });
  menu.addSeparator();
  add({"Toggle Brea&kpoint", Qt::Key_F9, "breakpoint"},
      [](DebugSession& session) { toggleBreakpoint(session, selectedOperator(session.document())); });
  add({"Remove All Breakpoints"}, [](DebugSession& session) { session.setBreakpoints({}); });
  add({"Break on NaN or Infinit&y"},
      [](DebugSession& session) { session.addBreakpoint({.kind = Breakpoint::Kind::NonFinite}); });
  add({"Find the First &NaN or Infinity"},
      [&workbench](DebugSession& session) { findFirstNonFinite(workbench, session); });
  menu.addSeparator();
  workbench.addDocumentCommand(MenuId::Run, {"&Measure Run Times"},
                               [&workbench](Document& document) { measureRunTimes(workbench, document); });
  addRunSettings(workbench);
  workbench.addToolBarActions({resume, pause, restart, stop});
  workbench.addToolBarActions({over, into, out, back});

  const auto enable = [=, &workbench] {
    const DebugSession* session = DebugSession::of(workbench.currentDocument());
    const bool running = session && session->run();
    pause->setEnabled(session && session->isBusy());
    stop->setEnabled(session && (running || session->isBusy() || session->isStale()));
    for (QAction* action : {out, back, rewind}) action->setEnabled(running);
  };
  QObject::connect(&workbench, &Workbench::currentDocumentChanged, &workbench, enable);
  QObject::connect(&workbench, &Workbench::documentOpened, &workbench, [enable, &workbench](const Document* document) {
    QObject::connect(DebugSession::of(document), &DebugSession::changed, &workbench, enable);
  });
}

}  // namespace flatlens
