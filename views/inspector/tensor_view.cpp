#include "views/inspector/tensor_view.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QLabel>
#include <QStackedWidget>
#include <QTabBar>

#include "core/tensor/element_position.h"
#include "views/document/plain_text.h"
#include "views/inspector/histogram_view.h"
#include "views/inspector/image_view.h"
#include "views/inspector/slice_chooser.h"
#include "views/inspector/statistics_view.h"
#include "views/inspector/value_grid.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

/// After `start`, wrapping round; -1 when there is none.
int64_t nextNonFinite(const ShownValues& values, int64_t start, const Progress& progress) {
  const int64_t size = values.stored().size();
  std::array<double, 4096> buffer;
  for (int64_t done = 0; done < size;) {
    progress.throwIfCancelled();
    const int64_t first = (start + 1 + done) % size;
    const auto chunk = std::span(buffer).first(std::min<int64_t>(buffer.size(), size - first));
    values.read(first, 1, chunk);
    const auto found = std::ranges::find_if(chunk, [](double value) { return !std::isfinite(value); });
    if (found != chunk.end()) return first + (found - chunk.begin());
    done += std::ssize(chunk);
  }
  return -1;
}

}  // namespace

TensorView::TensorView(Jobs& jobs)
    : jobs_(jobs),
      tabs_(new QTabBar),
      chooser_(new SliceChooser),
      logarithmic_(new QCheckBox("Logarithmic counts")),
      stack_(new QStackedWidget),
      grid_(new ValueGrid),
      image_(new ImageView),
      histogram_(new HistogramView),
      summary_(new StatisticsView),
      readout_(plainLabel()) {
  tabs_->setObjectName("inspectorTabs");
  tabs_->setExpanding(false);
  for (const char* title : {"Grid", "Heat Map", "Tiles", "Picture", "Histogram"}) tabs_->addTab(title);
  readout_->setObjectName("readout");
  readout_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  readout_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  readout_->setIndent(12);
  for (QWidget* page : std::initializer_list<QWidget*>{grid_, image_, histogram_}) stack_->addWidget(page);
  auto* layout = new QGridLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(layRow(nullptr, {tabs_, {readout_, 1}}), 0, 0, 1, 2);
  layout->addWidget(stack_, 1, 0);
  layout->addLayout(layRow(nullptr, {{chooser_, 1}, logarithmic_}, -1, {8, 4, 0, 4}), 2, 0);
  layout->addWidget(summary_, 1, 1, 2, 1);
  layout->setRowStretch(1, 1);
  layout->setColumnStretch(0, 1);

  connect(tabs_, &QTabBar::currentChanged, this, &TensorView::showTab);
  connect(chooser_, &SliceChooser::chosen, this, &TensorView::setSlice);
  connect(logarithmic_, &QCheckBox::toggled, histogram_, &HistogramView::setLogarithmic);
  connect(grid_, &ValueGrid::cursorMoved, this, &TensorView::goToElement);
  connect(image_, &ImageView::picked, this, &TensorView::goToElement);
  connect(image_, &ImageView::resized, this, [this] { drawImages(true); });
  connect(image_, &ImageView::activated, this, [this] { tabs_->setCurrentIndex(Grid); });
  connect(image_, &ImageView::hovered, this,
          [this](int64_t element) { describe(values_ && element >= 0 ? values_->describe(element) : QString()); });
  connect(histogram_, &HistogramView::hovered, this, &TensorView::describe);
  connect(summary_, &StatisticsView::nonFiniteClicked, this, &TensorView::findNextNonFinite);
}

void TensorView::setValues(ShownValuesPtr values) {
  values_ = std::move(values);
  statistics_.reset();
  summarising_ = {};
  drawing_ = {};
  finding_ = {};
  const auto clearCharts = [this](const Array& stored) {
    image_->setImages({});
    histogram_->setHistogram({}, 0);
    summary_->showStatistics(stored, {});
  };
  if (!values_) {
    clearCharts(Array::zeros({ElementType::Float32, {0}}));
    return grid_->showSlice(nullptr, {});
  }
  const Array& stored = values_->stored();
  const bool sameShape = stored.shape() == slice_.shape;
  const bool hasCharts = values_->isNumeric() && stored.size() > 0;
  // The former charts stay until a small tensor's are in, which is sooner than a blank would stop flickering.
  if (!sameShape || !hasCharts || stored.size() > 1 << 20) clearCharts(stored);
  if (!hasCharts) tabs_->setCurrentIndex(Grid);
  for (const Tab tab : {HeatMap, Tiles, Picture, Distribution}) tabs_->setTabEnabled(tab, hasCharts);
  setSlice(sameShape ? Slice(slice_) : Slice::fitting(stored.shape()));
  if (hasCharts) summarise();
}

void TensorView::goToElement(int64_t element) {
  if (!values_ || element < 0 || element >= values_->stored().size()) return;
  Slice moved = slice_;
  moved.cursor = elementPosition(slice_.shape, element);
  setSlice(moved);
}

void TensorView::setSlice(const Slice& slice) {
  slice_ = slice;
  chooser_->setSlice(slice_);
  grid_->showSlice(values_, slice_);
  image_->setCursorAt(slice_);
  showTab();
}

void TensorView::showTab() {
  const int tab = tabs_->currentIndex();
  stack_->setCurrentIndex(tab == Grid ? 0 : tab == Distribution ? 2 : 1);
  chooser_->setVisible(tab != Distribution && !slice_.shape.empty());
  logarithmic_->setVisible(tab == Distribution);
  describe({});
  drawImages(false);
}

void TensorView::summarise() {
  const auto work = [values = values_](const Progress& progress) {
    const auto half = [&](double start) {
      return Progress{progress.stop, [&progress, start](double done) { progress.report(start + done / 2); }};
    };
    const TensorStatistics statistics = values->statistics(half(0));
    return std::pair(statistics, values->histogram(statistics, half(0.5)));
  };
  summarising_ = jobs_.run("Summarising the tensor", work, [this](std::pair<TensorStatistics, Histogram> found) {
    statistics_ = found.first;
    summary_->showStatistics(values_->stored(), statistics_);
    histogram_->setHistogram(std::move(found.second), values_->step());
    drawImages(true);
  });
}

void TensorView::drawImages(bool evenIfDrawn) {
  const int tab = tabs_->currentIndex();
  if (tab == Grid || tab == Distribution) {
    drawing_ = {};
    return image_->setImages({});
  }
  if (!statistics_) return;
  const ValueImages plan = planImages(static_cast<ImageKind>(tab - HeatMap), slice_);
  const ValueImages& drawn = image_->images();
  if (!evenIfDrawn && !drawing_.isRunning() && !drawn.images.empty() && drawn.kind == plan.kind &&
      drawn.slice == plan.slice)
    return;
  drawing_ = jobs_.run(
      "Drawing the tensor",
      [plan, room = image_->roomFor(plan), values = values_, statistics = *statistics_,
       dark = isDarkPalette(palette())](const Progress& progress) {
        return renderImages(plan, room, *values, statistics, dark, progress);
      },
      [this](ValueImages images) {
        image_->setImages(std::move(images));
        describe({});
      });
}

void TensorView::findNextNonFinite() {
  finding_ = jobs_.run(
      "Searching the tensor",
      [values = values_, start = slice_.cursorIndex()](const Progress& progress) {
        return nextNonFinite(*values, start, progress);
      },
      [this](int64_t element) { goToElement(element); });
}

void TensorView::describe(const QString& hovered) {
  const int tab = tabs_->currentIndex();
  if (!hovered.isEmpty() || !values_ || tab == Distribution) return readout_->setText(hovered);
  if (values_->stored().size() == 0) return readout_->setText("It has no elements.");
  QString text = values_->describe(slice_.cursorIndex());
  if (tab == Grid && std::max(slice_.size(slice_.rowAxis), slice_.size(slice_.columnAxis)) > GridModel::pageSize)
    text += QString("   (%1 at a time: type an index to go further)").arg(groupedNumber(GridModel::pageSize));
  if (const ValueImages& drawn = image_->images(); tab == Tiles && drawn.tileAxis != Slice::noAxis)
    text += QString("   (tiles %1 to %2 of axis %3)")
                .arg(drawn.firstTile)
                .arg(drawn.firstTile + drawn.images.size() - 1)
                .arg(drawn.tileAxis);
  readout_->setText(text);
}

void TensorView::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) drawImages(true);
}

}  // namespace flatlens
