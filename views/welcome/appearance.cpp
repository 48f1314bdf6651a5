#include "views/welcome/appearance.h"

#include <QActionGroup>
#include <QMenu>
#include <QSettings>

#include "views/theme/icons.h"

namespace flatlens {
namespace {

constexpr auto themeKey = "window/theme";

struct ThemeChoice {
  const char* stored;
  const char* text;
  Theme theme;
};

constexpr ThemeChoice themeChoices[] = {
    {"system", "As the &Desktop", Theme::System}, {"light", "&Light", Theme::Light}, {"dark", "D&ark", Theme::Dark}};

const ThemeChoice& storedChoice() {
  const QString stored = QSettings().value(themeKey).toString();
  for (const ThemeChoice& choice : themeChoices)
    if (stored == choice.stored) return choice;
  return themeChoices[0];
}

}  // namespace

void applyStoredTheme() { applyTheme(storedChoice().theme); }

void installThemeMenu(Workbench& workbench) {
  workbench.menu(MenuId::View).addSeparator();
  QMenu* menu = workbench.menu(MenuId::View).addMenu(themedIcon("theme"), "&Theme");
  auto* group = new QActionGroup(menu);
  for (const ThemeChoice& choice : themeChoices) {
    QAction* action = group->addAction(menu->addAction(choice.text, [&choice] {
      QSettings().setValue(themeKey, choice.stored);
      applyTheme(choice.theme);
    }));
    action->setCheckable(true);
    action->setChecked(&choice == &storedChoice());
  }
}

}  // namespace flatlens
