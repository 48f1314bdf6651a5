// The choice of the runtime that the window answers for.

#include <QActionGroup>
#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QSettings>
#include <QWidgetAction>

#include "views/document/entity_text.h"
#include "views/document/remembered.h"
#include "views/navigation/navigation.h"

namespace flatlens {
namespace {

QWidget* runnerNote(const Target& target, const Model& model, const EntityRef& entity) {
  const auto* op = std::get_if<OperatorRef>(&entity);
  if (!op || target.delegate.empty() || !model.dialect().hasTargets) return nullptr;
  const Placement placement = target.place(model, op->subgraph)[op->id.value];
  auto* label = new QLabel(toQt(placement.isDelegated ? fmt::format("On {}, {} runs it.", target.name, target.delegate)
                                                      : fmt::format("On {}, {} leaves it out: {}.", target.name,
                                                                    target.delegate, placement.whyNotDelegated)));
  label->setObjectName("runnerNote");
  label->setWordWrap(true);
  return label;
}

}  // namespace

void installTargetPicker(Workbench& workbench) {
  auto* picker = new QComboBox;
  picker->setObjectName("targetPicker");
  picker->setFocusPolicy(Qt::TabFocus);
  QMenu* menu = workbench.menu(MenuId::Run).addMenu("&Target");
  auto* choices = new QActionGroup(menu);
  for (const Target* target : allTargets()) {
    picker->addItem(toQt(target->name));
    picker->setItemData(picker->count() - 1, toQt(target->title), Qt::ToolTipRole);
    QAction* choice = choices->addAction(menu->addAction(toQt(fmt::format("{}: {}", target->name, target->title))));
    choice->setCheckable(true);
    QObject::connect(choice, &QAction::triggered, &workbench, [&workbench, target] { workbench.setTarget(*target); });
  }
  const auto show = [&workbench, picker, choices] {
    const QString name = toQt(workbench.target().name);
    picker->setCurrentText(name);
    picker->setToolTip("Runs, problems and the arena follow " + toQt(workbench.target().title));
    choices->actions()[picker->currentIndex()]->setChecked(true);
  };
  workbench.setTarget(*allTargets()[std::max(picker->findText(QSettings().value("target").toString()), 0)]);
  show();
  QObject::connect(picker, &QComboBox::currentIndexChanged, &workbench,
                   [&workbench](int index) { workbench.setTarget(*allTargets()[index]); });
  QObject::connect(&workbench, &Workbench::targetChanged, picker, [&workbench, show] {
    show();
    QSettings().setValue("target", toQt(workbench.target().name));
    if (Document* document = workbench.currentDocument())
      rememberChoice(*document, Choice::Target, toQt(workbench.target().name));
  });
  QObject::connect(&workbench, &Workbench::currentDocumentChanged, picker, [picker](const Document* document) {
    if (const int index = document ? picker->findText(rememberedChoice(*document, Choice::Target)) : -1; index >= 0)
      picker->setCurrentIndex(index);
  });
  auto* holder = new QWidgetAction(&workbench);
  holder->setDefaultWidget(picker);
  workbench.addToolBarActions({holder});
  workbench.hooks().propertySections.push_back(
      {"Who runs it", [&workbench](Document& document, const EntityRef& entity) {
         return runnerNote(workbench.target(), *document.model(), entity);
       }});
}

}  // namespace flatlens
