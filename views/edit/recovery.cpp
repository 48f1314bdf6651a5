#include <QDateTime>
#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLockFile>
#include <QStandardPaths>
#include <QTimer>
#include <QUuid>

#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/formats/model_file.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/edit/editor_parts.h"

namespace flatlens {
namespace {

constexpr int recoveryVersion = 1;

/// Tells whether a file has been written since.
QString stampOf(const QString& path) {
  const QFileInfo info(fileOfModel(path));
  return QString("%1 %2").arg(info.size()).arg(info.lastModified().toMSecsSinceEpoch());
}

/// The files of one document's recovery.
class RecoveryFiles {
 public:
  explicit RecoveryFiles(const QString& id) : stem_(QDir(recoveryFolder()).filePath(id)), lock_(stem_ + ".lock") {
    lock_.setStaleLockTime(0);
  }

  /// False while a running flatlens has them.
  bool claim() { return lock_.isLocked() || (QDir().mkpath(recoveryFolder()) && lock_.tryLock()); }
  QString record() const { return stem_ + ".json"; }
  QString model() const { return stem_ + ".model"; }
  void remove() {
    QFile::remove(record());
    QFile::remove(model());
    lock_.unlock();
  }

 private:
  QString stem_;
  QLockFile lock_;
};

class RecoveryKeeper : public QObject {
 public:
  RecoveryKeeper(Workbench& workbench, Document& document)
      : QObject(&document),
        workbench_(workbench),
        document_(document),
        files_(QUuid::createUuid().toString(QUuid::WithoutBraces)),
        stamp_(stampOf(document.path())),
        startsFromFile_(!document.path().isEmpty()) {
    setObjectName("recoveryKeeper");
    pause_.setSingleShot(true);
    pause_.setInterval(200);
    connect(&pause_, &QTimer::timeout, this, &RecoveryKeeper::update);
    connect(&document, &Document::fileStateChanged, &pause_, qOverload<>(&QTimer::start));
    connect(&document, &Document::saved, this, [this] {
      startFromCopy();
      update();
    });
  }
  ~RecoveryKeeper() override { files_.remove(); }

  /// The history starts at the model as it was opened, which its file no longer holds.
  void startFromCopy() { startsFromFile_ = false; }

  bool update() {
    if (!document_.isModified()) {
      copying_ = {};
      files_.remove();
      return true;
    }
    const QString failure = failureOf([&] {
      require(files_.claim(), "cannot write to {}", recoveryFolder().toStdString());
      if (!startsFromFile_ && !QFile::exists(files_.model())) {
        if (document_.file().bytes.size() > limits::largestFileReadWhole) return startCopying();
        writeFile(files_.model().toStdString(), document_.file().bytes);
      }
      // Base64, since names and texts in a model need not be UTF-8.
      const QJsonObject record{{"version", recoveryVersion},
                               {"path", document_.path()},
                               {"title", document_.title()},
                               {"stamp", stamp_},
                               {"script", QString(QByteArray::fromStdString(document_.history().script()).toBase64())}};
      writeFile(files_.record().toStdString(), Bytes::copyOf(QJsonDocument(record).toJson().toStdString()));
    });
    if (!failure.isNull()) workbench_.showStatus("These edits could not be recovered after a crash: " + failure);
    return failure.isNull();
  }

 private:
  /// Gigabytes take too long for the UI thread. The record follows when they are written.
  void startCopying() {
    if (copying_.isRunning()) return;
    const auto copy = [path = files_.model().toStdString(), bytes = document_.file().bytes](const Progress& progress) {
      writeFile(path, std::span(&bytes, 1), progress);
      return true;
    };
    copying_ = workbench_.jobs().run(
        {}, copy, [this](bool) { update(); },
        [this](const QString& cause) {
          workbench_.showStatus("These edits could not be recovered after a crash: " + cause);
        });
  }

  Workbench& workbench_;
  Document& document_;
  RecoveryFiles files_;
  QString stamp_;
  bool startsFromFile_;
  QTimer pause_;
  Job copying_;
};

/// Weights in other files lie beside the model's own file, not beside the copy.
ModelFile openCopy(const QString& copy, const QString& path) {
  ModelSource source;
  failureOf([&] { source = sourceOf(openModelFile(path.toStdString())); });
  return parseModelFrom(readFile(copy.toStdString()), source);
}

/// True once the edits are in a document with recovery files of its own.
bool recover(Workbench& workbench, const RecoveryFiles& files, const QJsonObject& record,
             const std::vector<Edit>& edits) {
  const QString path = record["path"].toString();
  const bool fromCopy = QFile::exists(files.model());
  ModelFile file = fromCopy ? openCopy(files.model(), path) : openModelFile(path.toStdString());
  std::vector<EditResult> results = performEdits(*file.model, edits);
  for (Document* open : workbench.documents())
    if (!path.isEmpty() && open->path() == path && !open->isModified()) workbench.closeDocument(*open);
  Document& document =
      workbench.addDocument(std::make_unique<Document>(std::move(file), path, record["title"].toString()));
  auto* keeper = static_cast<RecoveryKeeper*>(document.findChild<QObject*>("recoveryKeeper"));
  if (fromCopy) {
    keeper->startFromCopy();
    document.markUnsaved();
  }
  document.append(std::move(results));
  return keeper->update();
}

void offerRecovery(Workbench& workbench, RecoveryFiles& files) {
  const QJsonObject record =
      QJsonDocument::fromJson(QByteArray::fromStdString(std::string(readFile(files.record().toStdString()).text())))
          .object();
  // A later release may be able to read it.
  if (record["version"].toInt() != recoveryVersion) return;
  const std::vector<Edit> edits =
      parseEditScript(QByteArray::fromBase64(record["script"].toString().toLatin1()).toStdString());
  const QString path = record["path"].toString();
  QString detail = QString("flatlens ended before they were saved (%1).").arg(countText(std::ssize(edits), "edit"));
  if (!QFile::exists(files.model()) && stampOf(path) != record["stamp"].toString())
    detail += QString(" %1 has changed since, so check that they still do what you meant.").arg(path);
  const int choice = askUser(&workbench, QString("Recover the unsaved edits to %1?").arg(record["title"].toString()),
                             detail + " Cancel keeps them for the next start.", {"Recover", "Discard"});
  if (choice == 1 || (choice == 0 && recover(workbench, files, record, edits))) files.remove();
}

void offerRecoveries(Workbench& workbench) {
  for (const QFileInfo& found :
       QDir(recoveryFolder()).entryInfoList({"*.json"}, QDir::Files, QDir::Time | QDir::Reversed)) {
    RecoveryFiles files(found.completeBaseName());
    if (files.claim())
      attempt(&workbench, "The unsaved edits in " + files.record() + " could not be recovered.",
              [&] { offerRecovery(workbench, files); });
  }
}

void offerRecoveriesWhenIdle(Workbench& workbench) {
  // Models named on the command line are still being read, and one of them may be the model to recover.
  if (!workbench.jobs().running().empty())
    return QTimer::singleShot(50, &workbench, [&workbench] { offerRecoveriesWhenIdle(workbench); });
  workbench.whenFree([&workbench] { offerRecoveries(workbench); });
}

}  // namespace

QString recoveryFolder() {
  return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/flatlens/recovery";
}

void installRecovery(Workbench& workbench) {
  QObject::connect(&workbench, &Workbench::documentOpened, &workbench,
                   [&workbench](Document* document) { new RecoveryKeeper(workbench, *document); });
  // A moment after the event loop starts, the window is in its place and the question can be centred on it.
  QTimer::singleShot(0, &workbench, [&workbench] {
    QTimer::singleShot(300, &workbench, [&workbench] { offerRecoveriesWhenIdle(workbench); });
  });
}

}  // namespace flatlens
