#pragma once

#include <functional>
#include <memory>
#include <string>

#include <QTest>

#include "core/base/error.h"

namespace flatlens::test {

using SuiteFactory = std::unique_ptr<QObject> (*)();

bool registerSuite(const char* file, SuiteFactory factory);

/// `EXECUTABLE FILE_STEM [Qt Test arguments]` runs one suite; without arguments, all run.
int runSuites(int argc, char** argv);

/// The message of the Error that `action` throws, or "(no error)".
QString errorOf(const std::function<void()>& action);

}  // namespace flatlens::test

/// Once per *_test.cpp, after its Qt Test class.
#define FLATLENS_TEST_SUITE(Suite)                                                        \
  [[maybe_unused]] static const bool Suite##Registered = ::flatlens::test::registerSuite( \
      __FILE__, []() -> std::unique_ptr<QObject> { return std::make_unique<Suite>(); });

/// The statement must throw an Error whose message contains `text`.
#define VERIFY_FAILS_WITH(statement, text)                                 \
  do {                                                                     \
    const QString message = ::flatlens::test::errorOf([&] { statement; }); \
    QVERIFY2(message.contains(text), qPrintable(message));                 \
  } while (false)
