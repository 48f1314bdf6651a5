#include "views/document/model_paths.h"

#include <QDropEvent>
#include <QFileDialog>
#include <QMimeData>
#include <QRegularExpression>
#include <QSettings>

#include "core/base/error.h"
#include "core/formats/container.h"

namespace flatlens {
namespace {

constexpr auto recentKey = "files/recent";

}  // namespace

bool looksLikeModel(const QString& path) {
  if (std::ranges::count(extensionsFor(FileUse::Open), extensionOf(path.toStdString())) > 0) return true;
  QFile file(path);
  return QFileInfo(path).isFile() && file.open(QIODevice::ReadOnly) && formatByIdentifier(file.read(8).toStdString());
}

QString fileOfModel(const QString& path) { return QString::fromStdString(splitModelPath(path.toStdString()).file); }

QString modelTitle(const QString& path) {
  const QString file = fileOfModel(path);
  return QFileInfo(file).fileName() + path.mid(file.size());
}

QString absoluteModelPath(const QString& path) {
  const QString file = fileOfModel(path);
  return QFileInfo(file).absoluteFilePath() + path.mid(file.size());
}

bool isSameModel(const QString& first, const QString& second) {
  const QFileInfo firstFile(fileOfModel(first));
  const QFileInfo secondFile(fileOfModel(second));
  return firstFile.exists() && firstFile == secondFile &&
         first.mid(firstFile.filePath().size()) == second.mid(secondFile.filePath().size());
}

QString fileFilter(std::string_view title, const std::vector<std::string_view>& extensions) {
  return QString::fromStdString(fmt::format("{} (*{})", title, fmt::join(extensions, " *")));
}

QStringList askForModels(QWidget* parent, const QString& caption) {
  return QFileDialog::getOpenFileNames(parent, caption, lastModelFolder(),
                                       fileFilter("Models", extensionsFor(FileUse::Open)) + ";;All files (*)");
}

QString askForNewFile(QWidget* parent, const QString& caption, const QString& offered,
                      const QList<std::pair<QString, QString>>& filters) {
  QStringList names;
  for (const auto& filter : filters) names.append(filter.first);
  QFileDialog dialog(parent, caption, lastModelFolder(), names.join(";;"));
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  const auto useSuffixOf = [&](const QString& name) {
    dialog.setDefaultSuffix(filters.value(names.indexOf(name)).second);
  };
  QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, useSuffixOf);
  const QRegularExpression listed("\\*\\." + QRegularExpression::escape(QFileInfo(offered).suffix()) + "[ )]");
  const QString fitting = names.filter(listed).value(0, names.front());
  dialog.selectNameFilter(fitting);
  useSuffixOf(fitting);
  dialog.selectFile(offered);
  return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

QString askWhereToWrite(QWidget* parent, const QString& caption, const QString& name,
                        const QList<std::pair<QString, QString>>& kinds) {
  static const QRegularExpression unsafe(R"([^\w-]+)", QRegularExpression::UseUnicodePropertiesOption);
  QList<std::pair<QString, QString>> filters;
  for (const auto& [description, suffix] : kinds) filters.emplaceBack(description + " (*." + suffix + ')', suffix);
  return askForNewFile(parent, caption, QString(name).replace(unsafe, "_").right(80), filters);
}

QStringList recentModels() { return QSettings().value(recentKey).toStringList(); }

void addRecentModel(const QString& path) {
  constexpr int mostKept = 10;
  QStringList paths = recentModels();
  paths.removeAll(path);
  paths.prepend(path);
  QSettings().setValue(recentKey, paths.mid(0, mostKept));
}

void clearRecentModels() { QSettings().remove(recentKey); }

QString lastModelFolder() {
  const QStringList paths = recentModels();
  return paths.isEmpty() ? QDir::currentPath() : QFileInfo(fileOfModel(paths.front())).absolutePath();
}

QStringList acceptLocalFiles(QDropEvent& event) {
  QStringList paths;
  for (const QUrl& url : event.mimeData()->urls())
    if (url.isLocalFile()) paths.append(url.toLocalFile());
  // A file manager would delete a file whose move we accept.
  event.setDropAction(Qt::CopyAction);
  event.setAccepted(!paths.isEmpty());
  return paths;
}

}  // namespace flatlens
