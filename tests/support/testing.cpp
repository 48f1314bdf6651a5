#include "tests/support/testing.h"

#include <map>

#include <QFileInfo>

namespace flatlens::test {
namespace {

std::map<QString, SuiteFactory>& suites() {
  static std::map<QString, SuiteFactory> all;
  return all;
}

}  // namespace

bool registerSuite(const char* file, SuiteFactory factory) {
  return suites().emplace(QFileInfo(file).baseName(), factory).second;
}

int runSuites(int argc, char** argv) {
  if (argc > 1) {
    const auto suite = suites().find(argv[1]);
    if (suite == suites().end()) qFatal("there is no test suite named %s", argv[1]);
    return QTest::qExec(suite->second().get(), argc - 1, argv + 1);
  }
  int failures = 0;
  for (const auto& [name, factory] : suites()) failures += QTest::qExec(factory().get(), argc, argv);
  return failures > 0 ? 1 : 0;
}

QString errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace flatlens::test
