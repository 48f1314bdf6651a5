#include <QBuffer>
#include <QImage>
#include <QPdfWriter>
#include <QUuid>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "views/export/drawing_job.h"

namespace flatlens {
namespace {

std::string subgraphSuffix(const ExportedFiles& earlier, const ScenePage& page) {
  return earlier.empty() ? "" : fmt::format(".subgraph{}", page.scene().flow.id().value);
}

std::vector<PageTile> limitedTiles(const ScenePage& page, QSizeF largest) {
  std::vector<PageTile> tiles = page.tiles(largest);
  require(tiles.size() <= limits::tiles, "subgraph {} would take {} tiles, and the limit is {}; svg has none",
          page.scene().flow.id().value, tiles.size(), limits::tiles);
  return tiles;
}

Bytes bytesOf(const QBuffer& buffer) { return Bytes::copyOf(buffer.data().constData(), buffer.data().size()); }

Bytes pngOf(const ScenePage& page, const QRectF& part, double zoom) {
  constexpr int quickCompression = 70;
  QImage image((part.size() * zoom).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
  require(!image.isNull(), "there is not enough memory for the picture");
  image.fill(page.theme().canvas);
  QPainter painter(&image);
  page.paint(painter, part, zoom);
  painter.end();
  QBuffer buffer;
  require(image.save(&buffer, "PNG", quickCompression), "the picture cannot be encoded as PNG");
  return bytesOf(buffer);
}

/// Pages of any size, each with a line above its drawing where there are several.
class PdfPages {
 public:
  static constexpr double captionHeight = 28;
  /// Readers take 200 inches.
  static constexpr double longestSide = 19200;

  explicit PdfPages(const std::string& title) {
    buffer_.open(QIODevice::WriteOnly);
    writer_.setResolution(96);
    writer_.setCreator("flatlens");
#if QT_VERSION >= QT_VERSION_CHECK(6, 8, 0)
    // By default these hold the time and a random number, and equal models must give equal files.
    writer_.setDocumentId(QUuid::createUuidV5(QUuid(), QByteArray("flatlens")));
    writer_.setDocumentXmpMetadata(R"(<x:xmpmeta xmlns:x="adobe:ns:meta/"/>)");
#endif
    writer_.setTitle(QString::fromStdString(printable(title)));
  }

  void add(const ScenePage& page, const QRectF& part, const std::string& caption) {
    constexpr double pointsPerUnit = 0.75, captionMargin = 12;
    const double top = caption.empty() ? 0 : captionHeight;
    const double width = std::max(part.width(), textWidth(caption, TextStyle::Body) + 2 * captionMargin);
    const QSize points(qCeil(width * pointsPerUnit), qCeil((part.height() + top) * pointsPerUnit));
    writer_.setPageLayout({QPageSize(points, "graph", QPageSize::ExactMatch), QPageLayout::Portrait, {}});
    require(painter_.isActive() ? writer_.newPage() : painter_.begin(&writer_), "the PDF cannot be written");
    painter_.fillRect(QRectF(QPointF(), QSizeF(points) / pointsPerUnit), page.theme().canvas);
    TextBatch texts;
    texts.add({captionMargin, top / 2}, caption, TextStyle::Body, page.theme().faintText);
    texts.flush(painter_);
    painter_.save();
    painter_.translate(std::round((width - part.width()) / 2), top);
    painter_.setClipRect(QRectF(QPointF(), part.size()));
    page.paint(painter_, part, 1);
    painter_.restore();
  }

  Bytes finish() {
    painter_.end();
    // Blanks take the place of the dates, since the file's table of offsets must stay true.
    QByteArray& file = buffer_.buffer();
    for (const char* key : {"\n/CreationDate (", "\n/ModDate ("})
      if (const qsizetype date = file.indexOf(key); date >= 0)
        std::fill(file.begin() + date + 1, file.begin() + file.indexOf(')', date) + 1, ' ');
    return bytesOf(buffer_);
  }

 private:
  QBuffer buffer_;
  QPdfWriter writer_{&buffer_};
  QPainter painter_;
};

}  // namespace

ExportedFiles svgFiles(DrawingJob& job) {
  ExportedFiles files;
  for (const ScenePage& page : job.pages()) {
    job.subject.progress().throwIfCancelled();
    files.push_back(exportedText(subgraphSuffix(files, page) + ".svg",
                                 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" +
                                     page.svgElement(QString("Subgraph %1").arg(page.scene().flow.id().value))));
  }
  return files;
}

ExportedFiles pngFiles(DrawingJob& job) {
  constexpr double longestSide = 32000, mostPixels = 64e6;
  constexpr QSizeF largestTile(4000, 8000);
  ExportedFiles files;
  for (const ScenePage& page : job.pages()) {
    const std::string suffix = subgraphSuffix(files, page);
    const QSizeF size = page.area().size();
    const double zoom = std::min({2.0, longestSide / std::max(size.width(), size.height()),
                                  std::sqrt(mostPixels / size.width() / size.height())});
    const std::vector<PageTile> tiles = zoom < 1 ? limitedTiles(page, largestTile) : std::vector<PageTile>();
    job.subject.progress().throwIfCancelled();
    files.push_back({suffix + ".png", {pngOf(page, page.area(), zoom)}});
    if (tiles.empty()) continue;
    const size_t digits = std::to_string(tiles.back().row).size();
    for (double done = 0; const PageTile& tile : tiles) {
      job.subject.progress().report(done++ / static_cast<double>(tiles.size()));
      files.push_back(
          {fmt::format("{}.tile{:0{}}-{}.png", suffix, tile.row, digits, tile.column), {pngOf(page, tile.area, 1)}});
    }
    job.subject.notify(fmt::format(
        "subgraph {} is too big for one picture, so {}{}.png is an overview, and {} named .tileROW-COLUMN.png show it "
        "in full",
        page.scene().flow.id().value, job.stem, suffix, counted(tiles.size(), "tile")));
  }
  return files;
}

ExportedFiles pdfFile(DrawingJob& job) {
  constexpr float widestName = 400;
  const std::vector<ScenePage> pages = job.pages();
  PdfPages pdf(job.subject.name());
  for (const ScenePage& page : pages) {
    const Dataflow& flow = page.scene().flow;
    const std::vector<PageTile> tiles =
        limitedTiles(page, {PdfPages::longestSide, PdfPages::longestSide - PdfPages::captionHeight});
    const std::string name = elidedToWidth(describe(flow.model(), flow.id()), TextStyle::Body, widestName);
    for (size_t done = 0; const PageTile& tile : tiles) {
      job.subject.progress().report(static_cast<double>(done++) / static_cast<double>(tiles.size()));
      const std::string place = fmt::format("{}, too big for one page: tile {} of {} (row {}, column {})", name, done,
                                            tiles.size(), tile.row, tile.column);
      pdf.add(page, tile.area, tiles.size() > 1 ? place : pages.size() > 1 ? name : "");
    }
    if (tiles.size() > 1)
      job.subject.notify(fmt::format("subgraph {} is too big for one page, so the PDF has it as {}", flow.id().value,
                                     counted(tiles.size(), "tile")));
  }
  return {{".pdf", {pdf.finish()}}};
}

}  // namespace flatlens
