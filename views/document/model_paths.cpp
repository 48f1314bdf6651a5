#include "views/document/model_paths.h"

#include <QFileDialog>
#include <QRegularExpression>
#include <QSettings>

#include "core/formats/containers/container.h"

namespace flatlens {
namespace {

constexpr auto recentKey = "files/recent";

QStringList modelSuffixes() {
  return {"tflite", "lite", "tfl", "circle", "pb", "pbtxt", "task", "litertlm", "zip", "cc", "cpp", "c", "h", "json"};
}

}  // namespace

bool looksLikeModel(const QString& path) {
  const QFileInfo info(path);
  if (modelSuffixes().contains(info.suffix().toLower())) return true;
  QFile file(path);
  const QByteArray identifier = info.isFile() && file.open(QIODevice::ReadOnly) ? file.read(8).mid(4) : QByteArray();
  return identifier == "TFL3" || identifier == "CIR0";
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

QStringList askForModels(QWidget* parent, const QString& caption) {
  return QFileDialog::getOpenFileNames(parent, caption, lastModelFolder(),
                                       "Models (*." + modelSuffixes().join(" *.") + ");;All files (*)");
}

QString askWhereToWrite(QWidget* parent, const QString& caption, const QString& name,
                        const QList<std::pair<QString, QString>>& kinds) {
  static const QRegularExpression unsafe(R"([^\w-]+)", QRegularExpression::UseUnicodePropertiesOption);
  QStringList filters;
  for (const auto& [description, suffix] : kinds) filters.append(description + " (*." + suffix + ')');
  QFileDialog dialog(parent, caption, lastModelFolder(), filters.join(";;"));
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix(kinds.front().second);
  dialog.selectFile(QString(name).replace(unsafe, "_").right(80));
  QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, [&](const QString& filter) {
    dialog.setDefaultSuffix(kinds.value(filters.indexOf(filter)).second);
  });
  return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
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

}  // namespace flatlens
