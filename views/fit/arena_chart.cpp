#include "views/fit/arena_chart.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "views/document/entity_text.h"
#include "views/document/plain_text.h"
#include "views/theme/theme.h"

namespace flatlens {
namespace {

QString stepTitle(const Model& model, const ArenaStep& step) {
  return step.op ? operatorTitle(model, {step.subgraph, step.op}) : toQt(describe(model, step));
}

}  // namespace

ArenaChart::ArenaChart() {
  setFocusPolicy(Qt::StrongFocus);
  setAccessibleName("Tensors in the arena, by step and offset");
}

const ArenaPlan* ArenaChart::plan() const {
  return snapshot_ && snapshot_->report.arena ? &*snapshot_->report.arena : nullptr;
}

QRectF ArenaChart::wholePlan() const {
  if (!plan()) return {};
  return {0, 0, static_cast<double>(plan()->steps.size()),
          static_cast<double>(std::max<int64_t>(plan()->requiredBytes, 16))};
}

ArenaFrame ArenaChart::frame() const {
  const int line = fontMetrics().height();
  return {rect().adjusted(fontMetrics().horizontalAdvance("00,000 KiB") + 10, line + 8, -14, -line - 8), window_};
}

void ArenaChart::setSnapshot(FitSnapshotPtr snapshot) {
  const QRectF former = wholePlan();
  snapshot_ = std::move(snapshot);
  // What was zoomed in on stays in view after an edit.
  QRectF window = window_;
  if (window.width() >= former.width()) window.setWidth(wholePlan().width());
  if (window.height() >= former.height()) window.setHeight(wholePlan().height());
  showWindow(window);
  findMarks();
}

void ArenaChart::showWindow(QRectF window) {
  const QRectF whole = wholePlan();
  window.setSize(window.size().boundedTo(whole.size()));
  window.moveTo(std::clamp(window.left(), 0.0, whole.width() - window.width()),
                std::clamp(window.top(), 0.0, whole.height() - window.height()));
  window_ = window;
  picture_ = {};
  update();
}

void ArenaChart::zoom(QPointF about, double factor, Qt::Orientation direction) {
  const QSizeF size = direction == Qt::Horizontal ? QSizeF(std::max(window_.width() / factor, 4.0), window_.height())
                                                  : QSizeF(window_.width(), std::max(window_.height() / factor, 64.0));
  showWindow({QPointF(about.x() - (about.x() - window_.left()) / window_.width() * size.width(),
                      about.y() - (about.y() - window_.top()) / window_.height() * size.height()),
              size});
}

void ArenaChart::setSelection(const std::vector<EntityRef>& selection) {
  if (std::exchange(selection_, selection) == selection) return;
  findMarks();
  if (markedSteps_.empty() && markedBlocks_.empty()) return;
  QRectF target;
  if (markedSteps_.empty()) {
    const ArenaBlock& block = plan()->blocks[markedBlocks_.front()];
    target = QRectF(block.firstStep, static_cast<double>(block.offset), block.lastStep + 1 - block.firstStep,
                    static_cast<double>(block.bytes));
  } else {
    target = QRectF(currentStep(), window_.top(), 1, window_.height());
  }
  if (!target.intersects(window_)) showWindow(window_.translated(target.center() - window_.center()));
}

void ArenaChart::findMarks() {
  markedBlocks_.clear();
  markedSteps_.clear();
  update();
  if (!plan() || selection_.empty()) return;
  std::set<TensorRef> tensors;
  std::set<OperatorRef> operators;
  for (const EntityRef& entity : selection_) {
    if (const auto* tensor = std::get_if<TensorRef>(&entity)) tensors.insert(*tensor);
    const auto* ref = std::get_if<OperatorRef>(&entity);
    const Operator* op = ref ? snapshot_->model->find(*ref) : nullptr;
    if (!op) continue;
    operators.insert(*ref);
    for (const auto* operands : {&op->inputs, &op->outputs})
      for (const TensorId id : *operands) tensors.insert({ref->subgraph, id});
  }
  for (int i = 0; i < std::ssize(plan()->blocks); ++i)
    if (tensors.contains(plan()->blocks[i].tensor)) markedBlocks_.push_back(i);
  for (int i = 0; i < std::ssize(plan()->steps); ++i)
    if (operators.contains({plan()->steps[i].subgraph, plan()->steps[i].op})) markedSteps_.push_back(i);
}

void ArenaChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  if (!snapshot_) return;
  if (!plan()) {
    painter.setPen(toneColor(Tone::Muted, palette()));
    painter.drawText(rect().adjusted(16, 0, -16, 0), Qt::AlignCenter | Qt::TextWordWrap,
                     "There is no plan: " + toQt(snapshot_->report.whyNoArena) + '.');
    return;
  }
  if (picture_.size() != size() * devicePixelRatioF()) {
    picture_ = QPixmap(size() * devicePixelRatioF());
    picture_.setDevicePixelRatio(devicePixelRatioF());
    picture_.fill(palette().base().color());
    QPainter onPicture(&picture_);
    onPicture.setFont(font());
    paintArena(onPicture, frame(), *snapshot_, palette());
  }
  painter.drawPixmap(0, 0, picture_);
  paintArenaSelection(painter, frame(), markedBlocks_, markedSteps_, *plan(), palette());
}

const ArenaBlock* ArenaChart::blockAt(QPointF pixel) const {
  const ArenaFrame view = frame();
  if (!plan() || !view.plot.contains(pixel)) return nullptr;
  // Thin blocks reach a little beyond themselves, and the smallest wins, or none of them could be hit.
  constexpr double reach = 2;
  const ArenaBlock* found = nullptr;
  for (const ArenaBlock& block : plan()->blocks) {
    const QRectF area = view.rectOf(block);
    const double x = area.width() < 2 * reach ? reach : 0, y = area.height() < 2 * reach ? reach : 0;
    if (area.adjusted(-x, -y, x, y).contains(pixel) && (!found || block.bytes < found->bytes)) found = &block;
  }
  return found;
}

const ArenaStep* ArenaChart::stepAt(QPointF pixel) const {
  const ArenaFrame view = frame();
  if (!plan() || pixel.x() < view.plot.left() || pixel.x() >= view.plot.right()) return nullptr;
  return &plan()->steps[std::min(static_cast<size_t>(view.toPlan(pixel).x()), plan()->steps.size() - 1)];
}

QString ArenaChart::toolTipAt(QPointF pixel) const {
  if (const ArenaBlock* block = blockAt(pixel)) {
    const Model& model = *snapshot_->model;
    const ArenaStep &first = plan()->steps[block->firstStep], &last = plan()->steps[block->lastStep];
    return QString("%1\n%2\n%3 at offset %4%5\n%6")
        .arg(block->scratchOf ? "Scratch buffer" : tensorTitle(model, block->tensor),
             block->scratchOf ? toQt(describe(model, *block)) : declaredTypeText(model[block->tensor]),
             toQt(exactBytesText(block->bytes)), groupedNumber(block->offset),
             block->offline ? ", planned offline" : "",
             last.beforeStart
                 ? "No planned step uses it"
                 : QString("From %1 to %2")
                       .arg(first.beforeStart ? "the start" : stepTitle(model, first), stepTitle(model, last)));
  }
  const ArenaStep* step = stepAt(pixel);
  if (!step) return {};
  return stepTitle(*snapshot_->model, *step) + '\n' + toQt(exactBytesText(step->liveBytes)) + " alive";
}

bool ArenaChart::event(QEvent* event) {
  if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange) picture_ = {};
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const QString text = toolTipAt(help->pos());
  QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plainToolTip(text), this);
  return true;
}

void ArenaChart::mousePressEvent(QMouseEvent* event) {
  pressedAt_ = event->position();
  windowAtPress_ = window_;
  dragged_ = false;
}

void ArenaChart::mouseMoveEvent(QMouseEvent* event) {
  dragged_ |= (event->position() - pressedAt_).manhattanLength() >= QApplication::startDragDistance();
  if (dragged_ && plan())
    showWindow(windowAtPress_.translated(frame().toPlan(pressedAt_) - frame().toPlan(event->position())));
}

void ArenaChart::mouseReleaseEvent(QMouseEvent* event) {
  if (dragged_ || event->button() != Qt::LeftButton) return;
  if (const ArenaBlock* block = blockAt(event->position()))
    emit picked(block->owner());
  else if (const ArenaStep* step = stepAt(event->position()); step && step->op)
    pick(*step);
}

void ArenaChart::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
  showWindow(wholePlan());
  windowAtPress_ = window_;
  dragged_ = true;
}

void ArenaChart::wheelEvent(QWheelEvent* event) {
  if (!plan()) return;
  zoom(frame().toPlan(event->position()), std::exp2(event->angleDelta().y() / 240.0),
       event->modifiers().testFlag(Qt::ControlModifier) ? Qt::Vertical : Qt::Horizontal);
}

// A subgraph that is called twice has its operators at two places.
int ArenaChart::currentStep() const {
  return std::ranges::binary_search(markedSteps_, pickedStep_) ? pickedStep_ : markedSteps_.front();
}

void ArenaChart::pick(const ArenaStep& step) {
  pickedStep_ = static_cast<int>(&step - plan()->steps.data());
  emit picked(OperatorRef{step.subgraph, step.op});
}

void ArenaChart::pickNextOperator(int direction) {
  const std::vector<ArenaStep>& steps = plan()->steps;
  int step = markedSteps_.empty() ? plan()->peakStep : currentStep() + direction;
  while (step >= 0 && step < std::ssize(steps) && !steps[step].op) step += direction;
  if (step >= 0 && step < std::ssize(steps)) pick(steps[step]);
}

void ArenaChart::keyPressEvent(QKeyEvent* event) {
  if (!plan()) return QWidget::keyPressEvent(event);
  switch (event->key()) {
    case Qt::Key_Left: return pickNextOperator(-1);
    case Qt::Key_Right: return pickNextOperator(1);
    case Qt::Key_Up: return zoom(window_.center(), 2, Qt::Horizontal);
    case Qt::Key_Down: return zoom(window_.center(), 0.5, Qt::Horizontal);
    case Qt::Key_Home: return showWindow(wholePlan());
    default: return QWidget::keyPressEvent(event);
  }
}

}  // namespace flatlens
