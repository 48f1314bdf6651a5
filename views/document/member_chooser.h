#pragma once

#include <QWidget>

#include "core/formats/container.h"

namespace flatlens {

bool needsChoice(const Container& container, const QString& path);
/// Empty when it is cancelled.
QStringList chooseMembers(QWidget* parent, const QString& file, const Container& container);
/// The same paths, with the user's choice for each that needs one. Empty when that is cancelled.
QStringList withMembersChosen(QWidget* parent, const QStringList& paths);

}  // namespace flatlens
