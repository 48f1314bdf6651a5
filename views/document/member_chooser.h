#pragma once

#include <QDialog>

#include "core/formats/containers/container.h"

class QTreeWidget;

namespace flatlens {

/// Lists a bundle or a C source that holds several models, and lets the user pick some.
class MemberChooser : public QDialog {
 public:
  MemberChooser(QWidget* parent, QString file, const Container& container);

  /// Each as FILE#member.
  QStringList chosenPaths() const;

 private:
  QString file_;
  QTreeWidget* list_;
};

bool needsChoice(const Container& container, const QString& path);
/// Empty when it is cancelled.
QStringList chooseMembers(QWidget* parent, const QString& file, const Container& container);
/// The same paths, with the user's choice for each that needs one. Empty when that is cancelled.
QStringList withMembersChosen(QWidget* parent, const QStringList& paths);

}  // namespace flatlens
