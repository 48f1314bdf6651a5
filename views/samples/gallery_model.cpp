#include "views/samples/gallery_model.h"

#include <QImage>
#include <QMetaObject>
#include <QPainter>
#include <QTransform>

#include "core/base/files.h"
#include "core/samples/front_end.h"
#include "views/document/plain_text.h"
#include "views/outputs/output_painter.h"

namespace flatlens {
namespace {

/// A picture as it is, an array with two axes as a heat map, and a sound or a row as a strip.
QImage thumbnailOf(const SampleSet& samples, int64_t sample) {
  constexpr int side = GalleryModel::pictureSide;
  const InputRequest request = samples.request(sample);
  std::optional<Array> array;
  if (!request.arrays.empty()) array = request.arrays[0].array;
  if (samples.folder()) {
    const Bytes file = readFile(samples.folder()->pathOf(sample));
    if (isPicture(file))
      return imageOfPixels(uprightPixels(decodePicture(file), 2 * side))
          .scaled(side, side, Qt::KeepAspectRatio, Qt::SmoothTransformation);
    if (isWav(file)) array = microFrontEnd().features(decodeRecording(file, 16'000).samples);
    if (isNpy(file)) array = parseNpy(file);
  }
  require(array && array->size() > 0, "there is nothing to draw");
  Shape axes = array->shape();
  std::erase(axes, 1);
  const int64_t channels = axes.size() == 3 ? axes[2] : 1, rows = axes.empty() ? 1 : axes[0];
  std::vector<float> values;
  for (int64_t i = 0; i < array->size(); i += channels) values.push_back(static_cast<float>(array->number(i)));
  const QImage heat = imageOfHeat(Array::of({toDimension(rows), toDimension(values.size() / rows)}, values));
  const bool isSquare = axes.size() > 1 && axes[0] == axes[1];
  return (isSquare ? heat.transformed(QTransform().rotate(90)) : heat).scaled(side, isSquare ? side : side * 2 / 3);
}

}  // namespace

void GalleryModel::show(std::shared_ptr<const Evaluation> evaluation, std::vector<SampleOutcome> outcomes) {
  beginResetModel();
  job_ = {};
  evaluation_ = std::move(evaluation);
  outcomes_ = std::move(outcomes);
  pictures_.clear();
  wanted_.clear();
  endResetModel();
}

QString GalleryModel::caption(const SampleOutcome& outcome) const {
  QStringList lines{displayText(outcome.name)};
  const bool picks = outcome.predictions[0].choice >= 0;
  if (outcome.answer)
    lines << "is " + (picks ? displayText(evaluation_->className(static_cast<int64_t>(*outcome.answer)))
                            : QString::number(*outcome.answer));
  for (size_t i = 0; const Prediction& each : outcome.predictions) {
    const QString mark = !outcome.answer || !picks ? "→ " : outcome.isWrong(i) ? "✗ " : "✓ ";
    lines << mark + (picks ? displayText(evaluation_->className(each.choice)) : QString::number(each.score));
    ++i;
  }
  return lines.join('\n');
}

QVariant GalleryModel::data(const QModelIndex& index, int role) const {
  if (role == Qt::DisplayRole) return caption(at(index));
  if (role == Qt::ToolTipRole) return plainToolTip(caption(at(index)) + "\nDouble-click to open it in the debugger");
  if (role != Qt::DecorationRole) return {};
  if (const QPixmap* picture = pictures_.object(index.row())) return *picture;
  wanted_.removeOne(index.row());
  wanted_ << index.row();
  QMetaObject::invokeMethod(const_cast<GalleryModel*>(this), &GalleryModel::loadNext, Qt::QueuedConnection);
  QPixmap blank(pictureSide, pictureSide);
  blank.fill(Qt::transparent);
  return blank;
}

void GalleryModel::loadNext() {
  if (job_.isRunning() || wanted_.isEmpty()) return;
  const int row = wanted_.takeLast();
  const auto load = [samples = evaluation_->samples, sample = outcomes_[row].sample](const Progress&) {
    QImage square(pictureSide, pictureSide, QImage::Format_ARGB32_Premultiplied), picture;
    square.fill(Qt::transparent);
    failureOf([&] { picture = thumbnailOf(*samples, sample); });
    QPainter(&square).drawImage((pictureSide - picture.width()) / 2, pictureSide - picture.height(), picture);
    return square;
  };
  job_ = jobs_.run({}, load, [this, row](const QImage& picture) {
    pictures_.insert(row, new QPixmap(QPixmap::fromImage(picture)));
    wanted_.removeOne(row);
    emit dataChanged(index(row), index(row));
    QMetaObject::invokeMethod(this, &GalleryModel::loadNext, Qt::QueuedConnection);
  });
}

}  // namespace flatlens
