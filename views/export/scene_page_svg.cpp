#include <QPaintEngine>
#include <QPainterPath>

#include "views/export/scene_page.h"

namespace flatlens {

namespace {

/// Takes what the graph's painter draws: plain colours and upright text. QSvgGenerator repeats the whole state for
/// every shape, which makes a graph five times the size, and keeps only six digits of a tall graph's coordinates.
class SvgEngine : public QPaintEngine {
 public:
  explicit SvgEngine(std::string& text) : QPaintEngine(AllFeatures), text_(text) {}

  bool begin(QPaintDevice* /*device*/) override { return true; }
  bool end() override { return true; }
  Type type() const override { return SVG; }
  void updateState(const QPaintEngineState& /*changed*/) override {}
  void drawPixmap(const QRectF& /*target*/, const QPixmap& /*pixmap*/, const QRectF& /*source*/) override {}

  using QPaintEngine::drawPolygon;
  void drawPolygon(const QPointF* points, int count, PolygonDrawMode mode) override {
    QPainterPath path(points[0]);
    for (int i = 1; i < count; ++i) path.lineTo(points[i]);
    if (mode != PolylineMode) path.closeSubpath();
    writePath(path, mode != PolylineMode);
  }

  void drawPath(const QPainterPath& path) override { writePath(path, true); }

  void drawTextItem(const QPointF& baseline, const QTextItem& item) override {
    const QPointF start = state->transform().map(baseline);
    const QFont font = item.font();
    text_ += "<text";
    writeLength(" x=\"", start.x());
    writeLength(" y=\"", start.y());
    writeLength(" font-size=\"", font.pixelSize() * state->transform().m11());
    if (font.weight() != QFont::Normal) writeLength(" font-weight=\"", font.weight());
    writeColour("fill", state->pen().color());
    text_.append(">").append(item.text().toHtmlEscaped().toStdString()).append("</text>\n");
  }

 private:
  static int64_t hundredths(double value) { return std::llround(value * 100); }

  void writeNumber(int64_t value) {
    if (value < 0) text_ += '-';
    const int64_t fraction = std::abs(value) % 100;
    text_ += fmt::format_int(std::abs(value) / 100).c_str();
    if (fraction != 0) text_.append({'.', static_cast<char>('0' + fraction / 10)});
    if (fraction % 10 != 0) text_ += static_cast<char>('0' + fraction % 10);
  }

  void writeLength(std::string_view opening, double value) {
    text_ += opening;
    writeNumber(hundredths(value));
    text_ += '"';
  }

  void writeColour(std::string_view property, const QColor& colour) {
    fmt::format_to(std::back_inserter(text_), " {}=\"#{:06x}\"", property, colour.rgb() & 0xffffff);
    if (colour.alpha() < 255) writeLength(fmt::format(" {}-opacity=\"", property), colour.alphaF());
  }

  /// Each segment counts from the end of the last, which takes fewer digits.
  void writeOutline(const QPainterPath& path) {
    const QTransform transform = state->transform();
    int64_t fromX = 0, fromY = 0, firstX = 0, firstY = 0;
    for (int i = 0; i < path.elementCount(); ++i) {
      const QPainterPath::Element element = path.elementAt(i);
      const QPointF point = transform.map(QPointF(element));
      const int64_t x = hundredths(point.x()), y = hundredths(point.y());
      text_ += element.isMoveTo() ? 'm' : element.isLineTo() ? 'l' : element.isCurveTo() ? 'c' : ' ';
      writeNumber(x - fromX);
      text_ += ' ';
      writeNumber(y - fromY);
      if (element.isMoveTo()) std::tie(firstX, firstY) = std::pair(x, y);
      const bool isLast = i + 1 == path.elementCount();
      if (isLast || path.elementAt(i + 1).type != QPainterPath::CurveToDataElement)
        std::tie(fromX, fromY) = std::pair(x, y);
      if (isLast && x == firstX && y == firstY) text_ += 'z';
    }
  }

  void writePath(const QPainterPath& path, bool mayFill) {
    if (path.isEmpty()) return;
    text_ += "<path d=\"";
    writeOutline(path);
    text_ += '"';
    if (mayFill && state->brush().style() != Qt::NoBrush) writeColour("fill", state->brush().color());
    if (const QPen pen = state->pen(); pen.style() != Qt::NoPen) {
      writeColour("stroke", pen.color());
      if (!pen.isCosmetic()) writeLength(" stroke-width=\"", pen.widthF() * state->transform().m11());
      if (pen.capStyle() == Qt::RoundCap) text_ += R"( stroke-linecap="round" stroke-linejoin="round")";
    }
    text_ += "/>\n";
  }

  std::string& text_;
};

class SvgDevice : public QPaintDevice {
 public:
  SvgDevice(QSize size, SvgEngine& engine) : size_(size), engine_(engine) {}

  QPaintEngine* paintEngine() const override { return &engine_; }

 private:
  int metric(PaintDeviceMetric metric) const override {
    constexpr int dotsPerInch = 96;
    switch (metric) {
      case PdmWidth: return size_.width();
      case PdmHeight: return size_.height();
      case PdmDepth: return 32;
      case PdmDevicePixelRatio: return 1;
      case PdmDevicePixelRatioScaled: return static_cast<int>(devicePixelRatioFScale());
      case PdmDpiX:
      case PdmDpiY:
      case PdmPhysicalDpiX:
      case PdmPhysicalDpiY: return dotsPerInch;
      default: return 0;
    }
  }

  QSize size_;
  SvgEngine& engine_;
};

}  // namespace

std::string ScenePage::svgElement(const QString& title) const {
  const QSize size = area_.size().toSize();
  // The fonts after Inter are no wider.
  std::string text = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" fill="none" )"
      R"(font-family="Inter,Arial,sans-serif" xml:space="preserve">)"
      "\n{2}",
      size.width(), size.height(),
      title.isEmpty() ? "" : fmt::format("<title>{}</title>\n", title.toHtmlEscaped().toStdString()));
  SvgEngine engine(text);
  SvgDevice device(size, engine);
  QPainter painter(&device);
  paint(painter, area_, 1);
  painter.end();
  return std::move(text) + "</svg>\n";
}

}  // namespace flatlens
