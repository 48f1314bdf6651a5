#include "views/fit/summary.h"

#include <QAction>
#include <QFileInfo>
#include <QGridLayout>
#include <QLabel>
#include <QPointer>
#include <QPushButton>

#include "core/base/text.h"
#include "core/tools/fit/arena_plan.h"
#include "views/document/plain_text.h"
#include "views/document/problem_tracker.h"
#include "views/document/remembered.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

struct Verdict {
  QString problems, arena;
  bool hasErrors = false;
};

Verdict judge(const Model& model, const Target& target, const std::vector<Problem>& problems,
              const Progress& progress) {
  const auto errors = static_cast<int64_t>(countErrors(problems)), warnings = std::ssize(problems) - errors;
  const QString where = model.dialect().hasTargets ? " on " + toQt(target.name) : "";
  Verdict verdict{!model.dialect().canBeChecked ? "It is checked once it is converted."
                  : errors > 0   ? QString("It does not run%1: %2.").arg(where, countText(errors, "error"))
                  : warnings > 0 ? QString("No error%1, and %2.").arg(where, countText(warnings, "warning"))
                                 : QString("No problem%1.").arg(where),
                  {},
                  errors > 0};
  failureOf([&] {
    const ArenaPlan plan = planArena(model, target, progress);
    verdict.arena =
        QString("It needs an arena of %1%2 on %3.")
            .arg(plan.isExact() ? "" : "at least ", toQt(byteSizeText(plan.requiredBytes)), toQt(plan.target->name));
  });
  return verdict;
}

/// Outlives the sheets, which are made anew at each selection.
class Judge : public QObject {
 public:
  explicit Judge(Workbench& workbench) : QObject(&workbench), workbench_(workbench) {}

  /// Calls `show` now or once the verdict is in, unless `asker` is gone by then.
  void ask(Document& document, QObject* asker, const std::function<void(const Verdict&)>& show) {
    if (model_.lock() == document.model() && target_ == &workbench_.target()) return show(verdict_);
    const ProblemTracker& tracker = ProblemTracker::of(workbench_, document);
    const auto start = [show, this, &tracker, &document, alive = QPointer(asker)] {
      if (!tracker.isCurrent()) return;
      const Target* target = &workbench_.target();
      job_ = workbench_.jobs().run(
          {}, document,
          [target, problems = tracker.problems()](const ModelPtr& model, const Progress& progress) {
            return judge(*model, *target, problems, progress);
          },
          [show, alive, target, this, &document](const Verdict& verdict) {
            model_ = document.model();
            target_ = target;
            verdict_ = verdict;
            if (alive) show(verdict);
          },
          [](const QString&) {});
    };
    connect(&tracker, &ProblemTracker::checked, asker, start);
    start();
  }

 private:
  Workbench& workbench_;
  std::weak_ptr<const Model> model_;
  const Target* target_ = nullptr;
  Verdict verdict_;
  Job job_;
};

QPushButton* stepButton(Workbench& workbench, const QString& text, const QString& command) {
  QAction* action = workbench.command(command);
  auto* button = new QPushButton(action->icon(), text);
  button->setObjectName("step" + command);
  button->setToolTip(command);
  button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  // The command may replace the sheet that the button is on.
  QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger, Qt::QueuedConnection);
  return button;
}

QWidget* makeSummary(Workbench& workbench, Document& document, Judge& judge) {
  auto* summary = new QWidget;
  QLabel *verdict = plainLabel("Checking…\n"), *samples = plainLabel();
  verdict->setObjectName("verdict");
  for (QLabel* label : {verdict, samples}) label->setWordWrap(true);
  const auto showSamples = [samples, &document] {
    const QString path = rememberedChoice(document, Choice::Samples);
    samples->setText("Samples: " + QFileInfo(path).fileName());
    samples->setHidden(path.isEmpty());
  };
  auto* steps = new QGridLayout;
  steps->setSpacing(4);
  const Dialect& dialect = document.model()->dialect();
  const std::initializer_list<std::tuple<const char*, const char*, bool>> offers{
      {"Run", "Run or Continue", dialect.runs},
      {"Evaluate", "Evaluate on the Samples", true},
      {"Quantize", "Quantize on the Samples", dialect.canBeEdited},
      {"Will It Fit?", "Will It Fit?", true},
      {"Compare…", "Compare…", true},
      {"Adapt…", "Adapt to the Target…", document.model()->format->isForLiteRt}};
  for (const auto& [text, command, applies] : offers)
    if (const int place = steps->count(); applies)
      steps->addWidget(stepButton(workbench, text, command), place / 2, place % 2);
  layColumn(summary, {verdict, samples, steps}, 6);
  showSamples();
  QObject::connect(&document, &Document::choicesChanged, samples, showSamples);
  judge.ask(document, summary, [verdict](const Verdict& found) {
    verdict->setText(found.problems + '\n' + found.arena);
    QPalette colours = verdict->palette();
    if (found.hasErrors) colours.setColor(verdict->foregroundRole(), toneColor(Tone::Bad, colours));
    if (found.hasErrors) verdict->setPalette(colours);
  });
  return summary;
}

}  // namespace

void installSummary(Workbench& workbench) {
  workbench.hooks().propertySections.push_back(
      {"Summary",
       [&workbench, judge = new Judge(workbench)](Document& document, const EntityRef&) {
         return makeSummary(workbench, document, *judge);
       },
       true});
}

}  // namespace flatlens
