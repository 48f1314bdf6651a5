#pragma once

#include <functional>

#include <QAbstractButton>
#include <QTextEdit>

namespace flatlens {

/// Lets a line break after each separator of a name. Text that is copied from a `TextField` has none of the marks.
QString withBreaksAfterSeparators(QString name);

/// Plain text that wraps anywhere, as tensor names must, and is as high as its lines.
class TextField : public QTextEdit {
  Q_OBJECT

 public:
  using Commit = std::function<void(const QString& text)>;

  /// `commit` gets changed text on Enter and when the focus leaves. Without one, the field is a selectable label.
  TextField(const QString& text, Commit commit);

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override { return {40, sizeHint().height()}; }

 protected:
  bool event(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;
  QMimeData* createMimeDataFromSelection() const override;

 private:
  void commitChange();

  QString committed_;
  Commit commit_;
};

/// A name that leads somewhere, over lines of detail. All are cut to the width.
class LinkButton : public QAbstractButton {
  Q_OBJECT

 public:
  LinkButton(const QString& name, QStringList details);

  const QString& name() const { return name_; }
  const QStringList& details() const { return details_; }
  QSize sizeHint() const override;

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QString name_;
  QStringList details_;
};

/// A section's title; it is checked while the section is open.
class SectionHeading : public QAbstractButton {
  Q_OBJECT

 public:
  explicit SectionHeading(const QString& title);

  QSize sizeHint() const override { return {40, fontMetrics().height() + 14}; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QString title_;
};

}  // namespace flatlens
