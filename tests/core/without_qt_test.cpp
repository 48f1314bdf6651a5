#include <QDir>
#include <QProcess>
#include <QTemporaryDir>

#include "core/base/files.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class WithoutQtTest : public QObject {
  Q_OBJECT

  const QString model_ = QString::fromStdString(sourcePath("resources/samples/digits_int8.tflite"));

  const QTemporaryDir alone_;

  ProgramResult runWithoutQt(const QStringList& arguments) const {
    QProcess process;
    process.start(alone_.filePath("flatlens"), arguments);
    const bool exited = process.waitForFinished() && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
  }

 private slots:
  void initTestCase() {
    QVERIFY(QFile::copy(QString::fromStdString(buildPath("flatlens")), alone_.filePath("flatlens")));
  }

  void onlyDrawingNeedsAPluginThatLoads() {
    const QString plugin = alone_.filePath("flatlens-graphics.so");
    writeFile(plugin.toStdString(), Bytes::copyOf("no library"));
    const auto remove = qScopeGuard([&] { QFile::remove(plugin); });
    QCOMPARE(runWithoutQt({"run", model_, "--random", "0"}).status, 0);
    const ProgramResult result = runWithoutQt({model_});
    QCOMPARE(result.status, 2);
    QVERIFY2(result.err.contains("flatlens-graphics.so cannot be loaded"), qPrintable(result.err));
  }

  void whatNeedsDrawingIsRefusedAndWritesNothing() {
    const QTemporaryDir folder;
    QList<QStringList> commands{
        {},
        {model_},
        {"diff", model_, model_, "--gui"},
        {"diff", model_, model_, "--csv", folder.filePath("a.csv"), "--html", folder.filePath("a.html")}};
    for (const QString format : {"svg", "png", "pdf", "html", "dot", "layout"})
      commands.append({"export", model_, "--format", "json," + format, "-o", folder.path()});
    for (const QStringList& command : commands) {
      const ProgramResult result = runWithoutQt(command);
      QCOMPARE(result.status, 2);
      QVERIFY2(result.err.contains("needs the desktop program"), qPrintable(result.err));
      QVERIFY(QDir(folder.path()).isEmpty());
    }
  }

  void theOtherExportsAreThoseOfTheDesktopProgram() {
    const QTemporaryDir desktop, plain;
    const QStringList command{"export", QFileInfo(model_).path(), "--format", "json,csv,npz,tflite,circle,cc", "-o"};
    QCOMPARE(runFlatlens(command + QStringList{desktop.path()}).status, 0);
    const ProgramResult result = runWithoutQt(command + QStringList{plain.path()});
    QCOMPARE(result.status, 0);
    QVERIFY(result.err.contains("index.html is left out"));
    QStringList names = QDir(desktop.path()).entryList(QDir::Files);
    QVERIFY(names.removeOne("index.html") && names.contains("summary.csv"));
    QCOMPARE(QDir(plain.path()).entryList(QDir::Files), names);
    for (const QString& name : names)
      QVERIFY2(
          readFile(plain.filePath(name).toStdString()).text() == readFile(desktop.filePath(name).toStdString()).text(),
          qPrintable(name));
  }
};

FLATLENS_TEST_SUITE(WithoutQtTest)

}  // namespace flatlens::test

#include "without_qt_test.moc"
