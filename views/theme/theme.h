#pragma once

#include <cstdint>

#include <QColor>
#include <QFont>
#include <QPalette>

namespace flatlens {

enum class Theme : uint8_t { System, Light, Dark };

/// Sets the application's style and palette. Widgets that keep colours of their own hear `QEvent::PaletteChange`.
void applyTheme(Theme theme);

bool isDarkPalette(const QPalette& palette);

/// Colours with a meaning, readable as text on the palette's background. Pair them with a word or a symbol.
enum class Tone : uint8_t { Muted, Line, Accent, Good, Warning, Bad };
QColor toneColor(Tone tone, const QPalette& palette);

/// `share` of the way from one colour to the other.
QColor blend(const QColor& from, const QColor& to, double share);

/// For numbers that must line up.
QFont fixedFont();

}  // namespace flatlens
