#include "views/theme/icons.h"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPixmapCache>
#include <QSvgRenderer>

namespace flatlens {
namespace {

class SvgIconEngine : public QIconEngine {
 public:
  SvgIconEngine(QString path, bool tinted, std::optional<Tone> tone)
      : path_(std::move(path)), tinted_(tinted), tone_(tone) {}

  QIconEngine* clone() const override { return new SvgIconEngine(path_, tinted_, tone_); }

  QList<QSize> availableSizes(QIcon::Mode /*mode*/, QIcon::State /*state*/) override { return {{32, 32}, {128, 128}}; }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
    const QColor color = colorFor(mode);
    const QString key = QString("%1 %2 %3 %4").arg(path_, color.name()).arg(size.width()).arg(size.height());
    QPixmap drawn;
    if (size.isEmpty() || QPixmapCache::find(key, &drawn)) return drawn;
    const int side = std::min(size.width(), size.height());
    drawn = QPixmap(side, side);
    drawn.fill(Qt::transparent);
    QPainter painter(&drawn);
    QSvgRenderer(path_).render(&painter);
    painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
    if (tinted_) painter.fillRect(drawn.rect(), color);
    painter.end();
    QPixmapCache::insert(key, drawn);
    return drawn;
  }

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
    QRect square(0, 0, std::min(rect.width(), rect.height()), std::min(rect.width(), rect.height()));
    square.moveCenter(rect.center());
    painter->drawPixmap(square, pixmap(square.size() * painter->device()->devicePixelRatioF(), mode, state));
  }

 private:
  QColor colorFor(QIcon::Mode mode) const {
    const QPalette palette = QApplication::palette();
    if (mode == QIcon::Disabled) return palette.color(QPalette::Disabled, QPalette::Text);
    if (mode == QIcon::Selected) return palette.color(QPalette::HighlightedText);
    return tone_ ? toneColor(*tone_, palette) : blend(palette.text().color(), palette.window().color(), 0.15);
  }

  QString path_;
  bool tinted_;
  std::optional<Tone> tone_;
};

}  // namespace

QIcon themedIcon(const QString& name, std::optional<Tone> tone) {
  return QIcon(new SvgIconEngine(":/icons/" + name + ".svg", true, tone));
}

QIcon applicationIcon() { return QIcon(new SvgIconEngine(":/flatlens.svg", false, {})); }

}  // namespace flatlens
