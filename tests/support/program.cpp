#include "tests/support/program.h"

#include <QJsonDocument>
#include <QProcess>

#include <sys/resource.h>

#include "tests/support/paths.h"

namespace flatlens::test {

QJsonObject ProgramResult::json() const { return QJsonDocument::fromJson(out.toUtf8()).object(); }

ProgramResult runFlatlens(const QStringList& arguments, const QByteArray& standardInput, const ResourceCaps& caps) {
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) environment.remove(name);
  QProcess process;
  process.setProcessEnvironment(environment);
  process.setChildProcessModifier([&] {
    const auto cap = [](auto resource, uint64_t most) {
      const rlimit limit{most, most};
      if (most > 0) setrlimit(resource, &limit);
    };
    cap(RLIMIT_DATA, caps.heapBytes);
    cap(RLIMIT_CPU, caps.processorSeconds);
    cap(RLIMIT_FSIZE, caps.fileBytes);
    cap(RLIMIT_CORE, 1);  // too small for any dump
  });
  process.start(QString::fromStdString(buildPath("flatlens")), arguments);
  process.write(standardInput);
  process.closeWriteChannel();
  const bool exited = process.waitForFinished(300'000) && process.exitStatus() == QProcess::NormalExit;
  return {exited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

}  // namespace flatlens::test
