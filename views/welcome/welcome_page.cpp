#include "views/welcome/welcome_page.h"

#include <QDir>
#include <QLabel>
#include <QMenu>
#include <QPainter>
#include <QPushButton>
#include <QVBoxLayout>

#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

struct Sample {
  const char* file;
  const char* title;
  const char* description;
  const char* icon;

  QString path() const { return QString(":/samples/") + file; }
};

constexpr Sample samples[] = {
    {"digits_float.tflite", "Digits, float", "A small convolutional network that reads a digit.", "operator"},
    {"digits_int8.tflite", "Digits, int8", "The same network, quantized to eight bits.", "histogram"},
    {"running_sum_rnn.tflite", "Running sum", "A recurrent model with a WHILE loop and state.", "subgraph"},
};

/// A sample's card, or with `isRow` a recent file's line.
class OpenButton : public QAbstractButton {
 public:
  OpenButton(const QString& icon, QString title, QString detail, bool isRow)
      : title_(std::move(title)), detail_(std::move(detail)), isRow_(isRow) {
    setIcon(themedIcon(icon, isRow ? Tone::Muted : Tone::Accent));
    setObjectName(title_);
    setAccessibleName(title_);
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_Hover);
    setFocusPolicy(Qt::TabFocus);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  }

  QSize sizeHint() const override {
    return {200, isRow_ ? fontMetrics().height() + 14 : fontMetrics().height() * 3 + 70};
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const bool lit = underMouse() || hasFocus();
    painter.setPen(isRow_ ? QPen(Qt::NoPen) : QPen(toneColor(lit ? Tone::Accent : Tone::Line, palette())));
    painter.setBrush(palette().window());
    if (lit || !isRow_) painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    if (isRow_)
      paintRow(painter);
    else
      paintCard(painter);
  }

 private:
  void paintRow(QPainter& painter) const {
    icon().paint(&painter, 8, height() / 2 - 8, 16, 16);
    const QString name = fontMetrics().elidedText(title_, Qt::ElideMiddle, width() / 2);
    QRect place = rect().adjusted(32, 0, -8, 0);
    painter.setPen(toneColor(Tone::Accent, palette()));
    painter.drawText(place, Qt::AlignVCenter, name);
    place.setLeft(place.left() + fontMetrics().horizontalAdvance(name) + 14);
    painter.setPen(toneColor(Tone::Muted, palette()));
    painter.drawText(place, Qt::AlignVCenter, fontMetrics().elidedText(detail_, Qt::ElideMiddle, place.width()));
  }

  void paintCard(QPainter& painter) const {
    icon().paint(&painter, 14, 14, 24, 24);
    const QRect place = rect().adjusted(14, 48, -12, -6);
    painter.setPen(toneColor(Tone::Muted, palette()));
    painter.drawText(place.adjusted(0, fontMetrics().height() + 5, 0, 0), Qt::TextWordWrap, detail_);
    QFont bold = font();
    bold.setBold(true);
    painter.setFont(bold);
    painter.setPen(palette().text().color());
    painter.drawText(place, 0, title_);
  }

  QString title_;
  QString detail_;
  bool isRow_;
};

QLabel* welcomeText(const QString& text, double scale, bool strong) {
  QLabel* label = plainLabel(text);
  QFont font = label->font();
  font.setPointSizeF(font.pointSizeF() * scale);
  font.setBold(strong);
  label->setFont(font);
  if (!strong) label->setForegroundRole(QPalette::PlaceholderText);
  return label;
}

}  // namespace

WelcomePage::WelcomePage(Workbench& workbench) : workbench_(workbench) {
  auto* content = new QWidget;
  content->setFixedWidth(fontMetrics().averageCharWidth() * 112);
  auto* column = new QVBoxLayout(content);
  column->setSpacing(0);
  column->addStretch(2);
  addHeader(*column);
  addSamples(*column);
  addRecent(*column);
  column->addStretch(3);
  setWidget(content);
  setWidgetResizable(true);
  setAlignment(Qt::AlignHCenter);
  setFrameShape(NoFrame);
  setBackgroundRole(QPalette::Base);
}

void WelcomePage::addHeader(QVBoxLayout& column) {
  auto* logo = new QLabel;
  logo->setPixmap(applicationIcon().pixmap({64, 64}, workbench_.devicePixelRatioF()));
  auto* header = new QGridLayout;
  header->setHorizontalSpacing(16);
  header->setColumnStretch(1, 1);
  header->addWidget(logo, 0, 0, 2, 1);
  header->addWidget(welcomeText("flatlens", 2.4, true), 0, 1, Qt::AlignBottom);
  header->addWidget(welcomeText("Check that a model is accurate, fits and runs, and cure it if not.", 1.15, false), 1,
                    1, Qt::AlignTop);
  column.addLayout(header);
  column.addSpacing(28);

  auto* open = new QPushButton(themedIcon("open"), " Open a Model…");
  open->setMinimumSize(open->sizeHint() + QSize(24, 10));
  connect(open, &QPushButton::clicked, &workbench_, [&workbench = workbench_] {
    for (const QString& path : askForModels(&workbench, "Open")) workbench.openFile(path);
  });
  auto* row = layRow(
      nullptr, {open, {welcomeText("or drop one on this window. Ctrl+Shift+P lists every command.", 1, false), 1}}, 14);
  column.addLayout(row);
}

void WelcomePage::addSamples(QVBoxLayout& column) {
  column.addSpacing(32);
  column.addWidget(welcomeText("Samples", 1.1, true));
  column.addSpacing(10);
  auto* row = new QHBoxLayout;
  row->setSpacing(12);
  for (const Sample& sample : samples) {
    auto* card = new OpenButton(sample.icon, sample.title, sample.description, false);
    connect(card, &QAbstractButton::clicked, this, [this, &sample] { workbench_.openFile(sample.path()); });
    row->addWidget(card);
  }
  column.addLayout(row);
}

void WelcomePage::addRecent(QVBoxLayout& column) {
  const QStringList paths = recentModels();
  if (paths.isEmpty()) return;
  column.addSpacing(32);
  column.addWidget(welcomeText("Recent", 1.1, true));
  column.addSpacing(6);
  for (const QString& path : paths) {
    auto* line = new OpenButton("model", modelTitle(path), QFileInfo(fileOfModel(path)).path(), true);
    connect(line, &QAbstractButton::clicked, this, [this, path] { workbench_.openFile(path); });
    column.addWidget(line);
  }
}

void installSamples(Workbench& workbench) {
  QMenu* menu = workbench.menu(MenuId::Help).addMenu("Open a &Sample");
  for (const Sample& sample : samples)
    menu->addAction(sample.title, &workbench, [&workbench, &sample] { workbench.openFile(sample.path()); });
}

}  // namespace flatlens
