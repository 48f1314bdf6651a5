#pragma once

#include <QStringList>

class QWidget;

namespace flatlens {

/// By its suffix or its identifier bytes; it may still fail to open.
bool looksLikeModel(const QString& path);

/// A model's path is FILE, or FILE#member for one of several in a bundle or a C source.
QString fileOfModel(const QString& path);
/// Without the folder.
QString modelTitle(const QString& path);
QString absoluteModelPath(const QString& path);
bool isSameModel(const QString& first, const QString& second);

/// A file dialog for models. Empty when it is cancelled.
QStringList askForModels(QWidget* parent, const QString& caption);

/// A file dialog for something other than a model. `kinds` are pairs of a description and a suffix, which is added to
/// a name without one. Empty when it is cancelled.
QString askWhereToWrite(QWidget* parent, const QString& caption, const QString& name,
                        const QList<std::pair<QString, QString>>& kinds);

/// Newest first, kept in the settings.
QStringList recentModels();
void addRecentModel(const QString& path);
void clearRecentModels();
/// Of the newest of them, else the working folder.
QString lastModelFolder();

}  // namespace flatlens
