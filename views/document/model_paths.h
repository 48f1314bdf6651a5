#pragma once

#include <QStringList>

class QWidget;

namespace flatlens {

/// By its suffix or its identifier bytes; it may still fail to open.
bool looksLikeModel(const QString& path);

/// A file dialog for models. Empty when it is cancelled.
QStringList askForModels(QWidget* parent, const QString& caption);

/// Newest first, kept in the settings.
QStringList recentModels();
void addRecentModel(const QString& path);
void clearRecentModels();
/// Of the newest of them, else the working folder.
QString lastModelFolder();

}  // namespace flatlens
