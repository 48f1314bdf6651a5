#include "tests/support/program.h"

#include <QJsonDocument>
#include <QProcess>

#include "tests/support/paths.h"

namespace flatlens::test {

QJsonObject ProgramResult::json() const { return QJsonDocument::fromJson(out.toUtf8()).object(); }

ProgramResult runFlatlens(const QStringList& arguments, const QByteArray& standardInput) {
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) environment.remove(name);
  QProcess process;
  process.setProcessEnvironment(environment);
  process.start(QString::fromStdString(buildPath("flatlens")), arguments);
  process.write(standardInput);
  process.closeWriteChannel();
  const bool exited = process.waitForFinished(300'000) && process.exitStatus() == QProcess::NormalExit;
  return {exited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

}  // namespace flatlens::test
