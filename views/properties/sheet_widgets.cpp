#include "views/properties/sheet_widgets.h"

#include <QAbstractTextDocumentLayout>
#include <QKeyEvent>
#include <QMimeData>
#include <QPainter>
#include <QRegularExpression>
#include <QTextDocumentFragment>

#include "views/document/list_elision.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"

namespace flatlens {
namespace {

constexpr QChar zeroWidthSpace(0x200b);

}  // namespace

QString withBreaksAfterSeparators(QString name) {
  static const QRegularExpression separator("([-_.,#])");
  return name.replace(separator, QString("\\1") + zeroWidthSpace);
}

TextField::TextField(const QString& text, Commit commit) : commit_(std::move(commit)) {
  setAcceptRichText(false);
  setTabChangesFocus(true);
  // A dropped file is for the window.
  setAcceptDrops(false);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  document()->setDocumentMargin(commit_ ? 3 : 0);
  if (!commit_) {
    setReadOnly(true);
    setFrameShape(NoFrame);
    setFocusPolicy(Qt::ClickFocus);
    viewport()->setAutoFillBackground(false);
  }
  setPlainText(text);
  committed_ = toPlainText();
  connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this, [this] {
    setVerticalScrollBarPolicy(document()->size().height() > sizeHint().height() ? Qt::ScrollBarAsNeeded
                                                                                 : Qt::ScrollBarAlwaysOff);
    updateGeometry();
  });
}

QSize TextField::sizeHint() const {
  const int line = fontMetrics().height();
  const int margins = qRound(2 * document()->documentMargin());
  return {100, std::clamp(qCeil(document()->size().height()), line + margins, 12 * line) + 2 * frameWidth()};
}

bool TextField::event(QEvent* event) {
  // With nothing typed, undo and redo are the model's.
  if (event->type() == QEvent::ShortcutOverride && !document()->isUndoAvailable() && !document()->isRedoAvailable()) {
    const auto* key = static_cast<QKeyEvent*>(event);
    if (key->modifiers().testFlag(Qt::ControlModifier) && (key->key() == Qt::Key_Z || key->key() == Qt::Key_Y))
      return false;
  }
  return QTextEdit::event(event);
}

void TextField::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Escape) return setPlainText(committed_);
  if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) return commitChange();
  QTextEdit::keyPressEvent(event);
}

void TextField::focusOutEvent(QFocusEvent* event) {
  QTextEdit::focusOutEvent(event);
  if (event->reason() != Qt::PopupFocusReason && event->reason() != Qt::ActiveWindowFocusReason) commitChange();
}

QMimeData* TextField::createMimeDataFromSelection() const {
  auto* data = new QMimeData;
  data->setText(textCursor().selection().toPlainText().remove(zeroWidthSpace));
  return data;
}

void TextField::commitChange() {
  const QString text = toPlainText();
  if (commit_ && std::exchange(committed_, text) != text) commit_(text);
}

LinkButton::LinkButton(const QString& name, QStringList details) : name_(name), details_(std::move(details)) {
  details_.removeAll(QString());
  setAccessibleName(name);
  setToolTip(plainToolTip((QStringList(name) + details_).join('\n')));
  setCursor(Qt::PointingHandCursor);
  setAttribute(Qt::WA_Hover);
  setFocusPolicy(Qt::TabFocus);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

QSize LinkButton::sizeHint() const {
  return {40, static_cast<int>(details_.size() + 1) * (fontMetrics().height() + 1)};
}

void LinkButton::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QFontMetrics metrics = fontMetrics();
  int baseline = metrics.ascent();
  QFont linked = font();
  linked.setUnderline(isEnabled() && (underMouse() || hasFocus()));
  painter.setFont(linked);
  painter.setPen(toneColor(isEnabled() ? Tone::Accent : Tone::Bad, palette()));
  painter.drawText(0, baseline, metrics.elidedText(name_, Qt::ElideMiddle, width()));
  painter.setFont(font());
  painter.setPen(palette().color(QPalette::Active, QPalette::Text));
  for (const QString& detail : details_) {
    baseline += metrics.height() + 1;
    painter.drawText(0, baseline, elidedList(metrics, detail, width()));
    painter.setPen(toneColor(Tone::Muted, palette()));
  }
}

SectionHeading::SectionHeading(const QString& title) : title_(title) {
  setAccessibleName(title);
  setCheckable(true);
  setFocusPolicy(Qt::TabFocus);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void SectionHeading::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(0, 0, width(), 1, toneColor(Tone::Line, palette()));
  themedIcon(isChecked() ? "down" : "right", Tone::Muted).paint(&painter, width() - 22, height() / 2 - 5, 12, 12);
  QFont bold = font();
  bold.setBold(true);
  bold.setUnderline(hasFocus());
  painter.setFont(bold);
  const QRect place = rect().adjusted(10, 2, -26, 0);
  painter.drawText(place, Qt::AlignVCenter, painter.fontMetrics().elidedText(title_, Qt::ElideRight, place.width()));
}

}  // namespace flatlens
