#include "views/debug/run_previews.h"

#include <QPainter>

#include "core/analysis/tensor_statistics.h"
#include "core/samples/labels.h"
#include "core/samples/picture.h"
#include "views/debug/run_views.h"
#include "views/document/plain_text.h"

namespace flatlens {

QImage drawInputPreview(const RealValues& values, QSize size, const QColor& line) {
  const Array& stored = values.stored();
  const bool numbers = isFloat(stored.type()) || isInteger(stored.type());
  if (!numbers || stored.size() < 2) return {};
  const TensorStatistics statistics = tensorStatistics(values);
  const auto level = [&](int64_t index) {
    const double share = (values[index] - statistics.min) / (statistics.max - statistics.min);
    return std::isnan(share) ? 0.5 : std::clamp(share, 0.0, 1.0);
  };

  const std::optional<PictureLayout> layout = pictureLayout(stored.shape());
  if (layout && layout->height > 1 && layout->width > 1) {
    QImage picture(QSize(layout->width, layout->height).scaled(size, Qt::KeepAspectRatio), QImage::Format_RGB32);
    for (int y = 0; y < picture.height(); ++y)
      for (int x = 0; x < picture.width(); ++x) {
        const int64_t place = int64_t{y} * layout->height / picture.height() * layout->width +
                              int64_t{x} * layout->width / picture.width();
        const auto channel = [&](int index) {
          const int64_t c = std::min(index, layout->channels - 1);
          return qRound(255 * level(layout->channelsFirst ? c * layout->height * layout->width + place
                                                          : place * layout->channels + c));
        };
        picture.setPixel(x, y, qRgb(channel(0), channel(1), channel(2)));
      }
    return picture;
  }

  QImage curve(size.width(), size.height() / 2, QImage::Format_ARGB32_Premultiplied);
  curve.fill(Qt::transparent);
  const int64_t count = std::min<int64_t>(stored.size(), 8 * curve.width());
  QPolygonF points;
  for (int64_t i = 0; i < count; ++i)
    points << QPointF(curve.width() * (i + 0.5) / count,
                      2 + (curve.height() - 4) * (1 - level(i * stored.size() / count)));
  QPainter painter(&curve);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(line, 1));
  painter.drawPolyline(points);
  painter.setPen(QPen(line, 4, Qt::SolidLine, Qt::RoundCap));
  if (count < 64) painter.drawPoints(points);
  return curve;
}

void listTopClasses(QTreeWidget& list, const DebugSession& session) {
  constexpr size_t shownClasses = 5;
  list.clear();
  list.setHeaderLabels({"Top classes", "Score"});
  const RunSnapshot* run = session.run();
  const auto addNote = [&](const QString& text) {
    auto* item = new QTreeWidgetItem(&list, {text});
    item->setFirstColumnSpanned(true);
    item->setToolTip(0, plainToolTip(text));
    item->setDisabled(true);
  };
  if (!run || !run->state.frames.empty()) return addNote("Run to the end to see them.");
  const std::vector<TensorId>& outputs = run->model->subgraphs[run->entry].outputs;
  if (drawsResult(session)) return addNote("This is no classifier; see the Result panel.");
  QString refusal = "No output is a row of scores.";
  for (size_t i = 0; i < outputs.size() && list.topLevelItemCount() == 0; ++i) {
    const QString failure = failureOf([&] {
      const TensorRef output{run->entry, outputs[i]};
      const RealValues scores(*run->model, output, *run->state.outputs.at(i));
      if (!looksLikeScores(scores)) return;
      const Labels& chosen = session.inputs().labels;
      const Labels labels = chosen.empty() ? packedLabelsOf(*run->model, output) : chosen;
      // Without labels, nothing says that the model is a classifier.
      if (labels.empty()) list.setHeaderLabels({"Largest outputs", "Value"});
      for (const RankedClass& entry : topClasses(scores, labels, shownClasses)) {
        const QString index = QString("index %1").arg(entry.index);
        auto* item = new QTreeWidgetItem(
            &list, {entry.label.empty() ? index : displayText(entry.label), QString::number(entry.score, 'g', 3)});
        item->setToolTip(0, index);
      }
    });
    if (!failure.isEmpty()) refusal = failure;
  }
  if (list.topLevelItemCount() == 0) addNote(refusal);
}

}  // namespace flatlens
