#pragma once

#include <QJsonObject>
#include <QStringList>

namespace flatlens::test {

struct ProgramResult {
  int status = -1;  ///< -1 for a crash
  QString out;
  QString err;

  /// Standard output as one JSON object.
  QJsonObject json() const;
};

/// Runs the built `flatlens` without a display.
ProgramResult runFlatlens(const QStringList& arguments, const QByteArray& standardInput = {});

}  // namespace flatlens::test
