#include "views/document/file_drop.h"

#include <QDropEvent>
#include <QMimeData>

namespace flatlens {

QStringList acceptLocalFiles(QDropEvent& event) {
  QStringList paths;
  for (const QUrl& url : event.mimeData()->urls())
    if (url.isLocalFile()) paths.append(url.toLocalFile());
  // A file manager would delete a file whose move we accept.
  event.setDropAction(Qt::CopyAction);
  event.setAccepted(!paths.isEmpty());
  return paths;
}

}  // namespace flatlens
