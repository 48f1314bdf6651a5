#include <QCoreApplication>

#include "tests/support/testing.h"

int main(int argc, char** argv) {
  const QCoreApplication application(argc, argv);
  return flatlens::test::runSuites(argc, argv);
}
