#include "tests/support/program.h"

#include <cstdarg>

#include <QJsonDocument>
#include <QProcess>

#include <sched.h>
#include <sys/resource.h>

#include "tests/support/paths.h"

#ifdef FLATLENS_THREADS_SANITIZED
extern "C" int __interceptor_clone(int (*)(void*), void*, int, void*, pid_t*, void*, pid_t*);

// QProcess starts a child that shares its memory, which ThreadSanitizer takes for a fork and then crashes.
extern "C" int clone(int (*start)(void*), void* stack, int flags, void* argument, ...) noexcept {
  va_list rest;
  va_start(rest, argument);
  pid_t* const descriptor = va_arg(rest, pid_t*);
  va_end(rest);
  return __interceptor_clone(start, stack, flags & ~CLONE_VM, argument, descriptor, nullptr, nullptr);
}
#endif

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
