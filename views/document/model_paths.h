#pragma once

#include <QStringList>

class QDropEvent;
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

/// "C array (*.cc *.c)".
QString fileFilter(std::string_view title, const std::vector<std::string_view>& extensions);
/// A file dialog for models. Empty when it is cancelled.
QStringList askForModels(QWidget* parent, const QString& caption);

/// `filters` are pairs of a filter and the suffix for a name without one. Empty when it is cancelled.
QString askForNewFile(QWidget* parent, const QString& caption, const QString& offered,
                      const QList<std::pair<QString, QString>>& filters);
/// The same for something other than a model. `kinds` are pairs of a description and a suffix.
QString askWhereToWrite(QWidget* parent, const QString& caption, const QString& name,
                        const QList<std::pair<QString, QString>>& kinds);

/// Newest first, kept in the settings.
QStringList recentModels();
void addRecentModel(const QString& path);
void clearRecentModels();
/// Of the newest of them, else the working folder.
QString lastModelFolder();

/// Accepts a drag or a drop if it holds local files, and gives their paths.
QStringList acceptLocalFiles(QDropEvent& event);

}  // namespace flatlens
