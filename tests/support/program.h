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

/// Past these, allocations fail or the system kills the program. Zero is no cap.
struct ResourceCaps {
  uint64_t heapBytes = 0;
  uint64_t processorSeconds = 0;
  uint64_t fileBytes = 0;
};

/// Runs the built `flatlens` without a display.
ProgramResult runFlatlens(const QStringList& arguments, const QByteArray& standardInput = {},
                          const ResourceCaps& caps = {});

}  // namespace flatlens::test
