#pragma once

#include <optional>

#include <QIcon>

#include "views/theme/theme.h"

namespace flatlens {

/// resources/icons/NAME.svg in the current theme's text colour, or in a tone. It is drawn anew for each size and scale.
QIcon themedIcon(const QString& name, std::optional<Tone> tone = {});

QIcon applicationIcon();

}  // namespace flatlens
