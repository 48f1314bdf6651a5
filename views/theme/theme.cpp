#include "views/theme/theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QToolTip>

#include "views/theme/flat_style.h"

namespace flatlens {
namespace {

struct Swatches {
  QColor window, base, button, text, muted, line, accent, selection;
};

QPalette makePalette(const Swatches& colors) {
  QPalette palette(colors.button, colors.window);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, colors.text);
    palette.setColor(QPalette::Disabled, role, blend(colors.window, colors.text, 0.38));
  }
  palette.setColor(QPalette::Base, colors.base);
  palette.setColor(QPalette::Disabled, QPalette::Base, colors.window);
  palette.setColor(QPalette::AlternateBase, blend(colors.base, colors.text, 0.03));
  palette.setColor(QPalette::ToolTipBase, colors.button);
  palette.setColor(QPalette::PlaceholderText, colors.muted);
  palette.setColor(QPalette::Mid, colors.line);
  palette.setColor(QPalette::Disabled, QPalette::Light, colors.window);
  palette.setColor(QPalette::Link, colors.accent);
  palette.setColor(QPalette::LinkVisited, colors.accent);
  palette.setColor(QPalette::Highlight, colors.selection);
  palette.setColor(QPalette::HighlightedText, Qt::white);
  return palette;
}

const Swatches lightSwatches{0xf4f5f7, 0xffffff, 0xffffff, 0x1f2328, 0x636c78, 0xd5d9df, 0x1a62c9, 0x2b6fd4};
const Swatches darkSwatches{0x26292e, 0x1c1e22, 0x33373e, 0xdfe3e8, 0x98a1ad, 0x41464f, 0x74b0ff, 0x3572cf};

}  // namespace

void applyTheme(Theme theme) {
  // Qt 6.4 cannot be asked for the desktop's preference, but the palette it starts with follows it.
  static const bool desktopIsDark = isDarkPalette(QApplication::palette());
  if (!qobject_cast<FlatStyle*>(QApplication::style())) QApplication::setStyle(new FlatStyle);
  const bool dark = theme == Theme::System ? desktopIsDark : theme == Theme::Dark;
  const QPalette palette = makePalette(dark ? darkSwatches : lightSwatches);
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
}

bool isDarkPalette(const QPalette& palette) { return palette.color(QPalette::Window).lightness() < 128; }

QColor toneColor(Tone tone, const QPalette& palette) {
  const bool dark = isDarkPalette(palette);
  const Swatches& colors = dark ? darkSwatches : lightSwatches;
  switch (tone) {
    case Tone::Muted: return colors.muted;
    case Tone::Line: return colors.line;
    case Tone::Accent: return colors.accent;
    case Tone::Good: return dark ? 0x62c584 : 0x1a7f37;
    case Tone::Warning: return dark ? 0xe5b04c : 0x9a6700;
    case Tone::Bad: return dark ? 0xff857d : 0xc9252d;
  }
  return colors.text;
}

QColor blend(const QColor& from, const QColor& to, double share) {
  const auto mix = [&](int a, int b) { return qRound(a + (b - a) * share); };
  return {mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue())};
}

QFont fixedFont() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setPointSizeF(QApplication::font().pointSizeF());
  return font;
}

}  // namespace flatlens
