#include "views/graph/graph_export.h"

#include <QBuffer>
#include <QImage>
#include <QSvgGenerator>

#include "views/graph/graph_painter.h"

namespace flatlens {
namespace {

constexpr double pageMargin = 24;

QRectF pageOf(const Scene& scene) {
  return scene.bounds().adjusted(-pageMargin, -pageMargin, pageMargin, pageMargin).toAlignedRect();
}

/// To a tenth, which is much quicker to print than a double.
void appendNumber(std::string& json, double value) {
  const int64_t tenths = std::llround(value * 10);
  if (tenths < 0) json += '-';
  const fmt::format_int whole(std::abs(tenths) / 10);
  json.append(whole.data(), whole.size());
  if (tenths % 10 != 0) json.append({'.', static_cast<char>('0' + std::abs(tenths) % 10)});
}

}  // namespace

QSizeF wholeSceneSize(const Scene& scene) { return pageOf(scene).size(); }

void paintWholeScene(QPainter& painter, const Scene& scene, const GraphTheme& theme, double zoom,
                     const GraphMarks& marks) {
  // Qt writes SVG coordinates with six digits, so a tall scene is painted in parts, each from its own origin.
  constexpr double partHeight = 50'000;
  const QRectF page = pageOf(scene);
  painter.fillRect(QRectF(QPointF(), page.size() * zoom), theme.canvas);
  const NodeColours colours = colourNodes(scene, {}, theme);
  const Emphasis emphasis(scene, {}, {}, Flow::None, marks);
  TextBatch texts;
  for (int part = 0; part * partHeight < page.height(); ++part) {
    const double top = part * partHeight;
    painter.save();
    painter.translate(0, std::round(top * zoom));
    const QRectF area(page.left(), page.top() + top, page.width(), std::min(partHeight, page.height() - top));
    paintGraph(painter, {.scene = scene, .theme = theme, .colours = colours, .emphasis = emphasis, .isForExport = true},
               area, zoom, texts);
    painter.restore();
  }
}

Bytes markedSceneSvg(const Scene& scene, const GraphTheme& theme, const GraphMarks& marks) {
  QBuffer buffer;
  QSvgGenerator generator;
  generator.setOutputDevice(&buffer);
  generator.setResolution(96);
  generator.setSize(wholeSceneSize(scene).toSize());
  generator.setViewBox(QRectF(QPointF(), wholeSceneSize(scene)));
  generator.setTitle(QString("Subgraph %1").arg(scene.flow.id().value));
  generator.setDescription("Drawn by flatlens");
  QPainter painter(&generator);
  paintWholeScene(painter, scene, theme, 1, marks);
  painter.end();
  // Qt names a single family. Those that we add are no wider.
  buffer.buffer().replace(R"(font-family="Inter")", R"(font-family="Inter,Arial,sans-serif")");
  return Bytes::copyOf(buffer.data().constData(), buffer.data().size());
}

Bytes scenePng(const Scene& scene, const GraphTheme& theme) {
  constexpr double longestSide = 32000, mostPixels = 64e6;
  const QSizeF size = wholeSceneSize(scene);
  const double zoom = std::min(
      {2.0, longestSide / std::max(size.width(), size.height()), std::sqrt(mostPixels / size.width() / size.height())});
  QImage image((size * zoom).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
  require(!image.isNull(), "there is not enough memory for the picture");
  image.fill(theme.canvas);
  QPainter painter(&image);
  paintWholeScene(painter, scene, theme, zoom);
  painter.end();
  QBuffer buffer;
  require(image.save(&buffer, "PNG"), "the picture cannot be encoded as PNG");
  return Bytes::copyOf(buffer.data().constData(), buffer.data().size());
}

void appendLayoutJson(std::string& json, const Scene& scene) {
  const layout::Layout& layout = scene.layout;
  const auto append = [&](std::string_view before, double value) {
    json += before;
    appendNumber(json, value);
  };
  json += R"({"nodes":[)";
  for (int node = 0; node < scene.nodeCount(); ++node) {
    json += node > 0 ? ",\n" : "\n";
    json += R"({"operators":[)";
    for (const int op : scene.operatorsOfNode[node]) append(json.back() == '[' ? "" : ",", op);
    append(R"(],"x":)", layout.boxes[node].x - layout.bounds.x);
    append(R"(,"y":)", layout.boxes[node].y);
    append(R"(,"width":)", layout.boxes[node].width);
    append(R"(,"height":)", layout.boxes[node].height);
    if (scene.nodes[node].isPill()) append(R"(,"tensor":)", scene.nodes[node].id);
    json += '}';
  }
  json += R"(],"edges":[)";
  for (int index = 0; index < scene.edgeCount; ++index) {
    const layout::Edge& edge = scene.edges[index];
    json += index > 0 ? ",\n" : "\n";
    append(R"({"from":)", edge.from);
    append(R"(,"to":)", edge.to);
    append(R"(,"tensor":)", edge.port);
    json += layout.isStub(index) ? R"(,"stub":true,"points":[)" : R"(,"stub":false,"points":[)";
    const layout::Box &from = layout.boxes[edge.from], &to = layout.boxes[edge.to];
    for (const layout::Point& point :
         layout.isStub(index) ? std::vector<layout::Point>{{from.centreX(), from.bottom()}, {to.centreX(), to.y}}
                              : layout::flatten(layout.path(index))) {
      append(json.back() == '[' ? "[" : ",[", point.x - layout.bounds.x);
      append(",", point.y);
      json += ']';
    }
    json += "]}";
  }
  json += "]}";
}

}  // namespace flatlens
