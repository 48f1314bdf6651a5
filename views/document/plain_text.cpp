#include "views/document/plain_text.h"

#include <QLabel>
#include <QMessageBox>
#include <QPushButton>

#include "core/base/text.h"

namespace flatlens {
namespace {

void fillBox(QMessageBox& box, QMessageBox::Icon icon, const QString& first, const QString& second) {
  box.setIcon(icon);
  box.setWindowTitle("flatlens");
  // The informative text ignores the box's text format, so both parts go into the main text.
  box.setTextFormat(Qt::PlainText);
  box.setText(second.isEmpty() ? first : first + "\n\n" + second.left(2000));
  box.setTextInteractionFlags(Qt::TextSelectableByMouse);
}

}  // namespace

QString toQt(std::string_view text) { return QString::fromUtf8(text.data(), std::ssize(text)); }

QString displayText(std::string_view text) { return toQt(printable(text)); }

QString withoutMnemonics(QString text) { return text.replace('&', "&&"); }

QString plainToolTip(const QString& text) {
  if (text.isEmpty()) return {};
  const QString wrapping = text.size() > 80 ? "pre-wrap" : "pre";
  return "<p style='white-space:" + wrapping + "'>" + text.left(2000).toHtmlEscaped() + "</p>";
}

QLabel* plainLabel(const QString& text, QWidget* parent) {
  auto* label = new QLabel(parent);
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  return label;
}

QLabel* mutedLabel(const QString& text) {
  QLabel* label = plainLabel(text);
  label->setForegroundRole(QPalette::PlaceholderText);
  return label;
}

QString groupedNumber(int64_t number) { return toQt(groupedDigits(number)); }

QString countText(int64_t count, const QString& noun) {
  return groupedNumber(count) + ' ' + noun + (count == 1 ? "" : "s");
}

void showError(QWidget* parent, const QString& summary, const QString& cause) {
  QMessageBox box(parent);
  fillBox(box, QMessageBox::Warning, summary, cause);
  box.exec();
}

int askUser(QWidget* parent, const QString& question, const QString& detail, const QStringList& choices) {
  QMessageBox box(parent);
  fillBox(box, QMessageBox::Question, question, detail);
  QList<QAbstractButton*> buttons;
  for (const QString& choice : choices) {
    QPushButton* button = box.addButton(choice, buttons.isEmpty() ? QMessageBox::AcceptRole : QMessageBox::ActionRole);
    if (buttons.isEmpty()) box.setDefaultButton(button);
    buttons.append(button);
  }
  box.addButton(QMessageBox::Cancel);
  box.exec();
  return static_cast<int>(buttons.indexOf(box.clickedButton()));
}

bool attempt(QWidget* parent, const QString& summary, const std::function<void()>& action) {
  const QString failure = failureOf(action);
  if (!failure.isNull()) showError(parent, summary, failure);
  return failure.isNull();
}

QString failureOf(const std::function<void()>& action) {
  try {
    action();
    return {};
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::exception& error) {
    return QString("") + error.what();
  }
}

}  // namespace flatlens
