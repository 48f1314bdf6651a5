#include "views/inspector/statistics_view.h"

#include <QFormLayout>
#include <QLabel>

#include "views/document/entity_text.h"
#include "views/document/plain_text.h"

namespace flatlens {

StatisticsView::StatisticsView() {
  auto* content = new QWidget;
  auto* form = new QFormLayout(content);
  form->setContentsMargins(10, 4, 6, 4);
  form->setVerticalSpacing(4);
  for (const char* name : {"Elements", "Min", "Max", "Mean", "Deviation", "Zeros", "NaN", "Infinite", "Saturated"}) {
    QLabel* caption = mutedLabel(name);
    QLabel* value = plainLabel();
    value->setObjectName(name);
    value->setTextInteractionFlags(Qt::TextSelectableByMouse);
    form->addRow(caption, value);
  }
  content->findChild<QLabel*>("Saturated")->setToolTip("Stored as the lowest or the highest value of the type");
  auto* link = new QLabel("<a href='#'>Go to the next NaN or infinity</a>");
  link->setObjectName("nextNonFinite");
  link->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
  connect(link, &QLabel::linkActivated, this, &StatisticsView::nonFiniteClicked);
  form->addRow(link);
  setWidget(content);
  setWidgetResizable(true);
  setFrameShape(NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setFixedWidth(fontMetrics().horizontalAdvance("Deviation 100,000,000 (99.9%)") + 28);
}

void StatisticsView::setRow(const QString& name, const QString& text) {
  auto* value = findChild<QLabel*>(name);
  value->setText(text);
  static_cast<QFormLayout*>(widget()->layout())->setRowVisible(value, !text.isEmpty());
}

void StatisticsView::showStatistics(const Array& stored, const std::optional<TensorStatistics>& statistics) {
  const TensorStatistics found = statistics.value_or(TensorStatistics());
  const auto moment = [&](double value) { return found.finite() > 0 ? shortNumber(value) : QString(); };
  const auto share = [&](int64_t count, bool applies) {
    if (!statistics || !applies) return QString();
    if (count == 0) return QString("0");
    // Rounding must not say "none" or "all" of what is neither.
    const double percent = 100.0 * count / found.count;
    const QString figure = percent < 0.1                     ? "<0.1"
                           : percent > 99.9 && percent < 100 ? ">99.9"
                                                             : QString::number(percent, 'g', 3);
    return groupedNumber(count) + " (" + figure + "%)";
  };
  const bool isWhole = isInteger(stored.type());
  const bool floats = !isWhole && stored.type() != ElementType::Bool;
  setRow("Elements", groupedNumber(stored.size()));
  setRow("Min", moment(found.min));
  setRow("Max", moment(found.max));
  setRow("Mean", moment(found.mean));
  setRow("Deviation", moment(found.deviation));
  setRow("Zeros", share(found.zeros, true));
  setRow("NaN", share(found.nans, floats || found.nans > 0));
  setRow("Infinite", share(found.infinities, floats || found.infinities > 0));
  setRow("Saturated", share(found.atLowest + found.atHighest, isWhole));
  findChild<QLabel*>("nextNonFinite")->setVisible(found.finite() < found.count);
}

}  // namespace flatlens
