#include "views/fit/shrink_page.h"

#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>
#include <QSplitter>

#include "core/base/text.h"
#include "core/tools/arena/shrink.h"
#include "core/tools/fit/budget.h"
#include "views/document/document_panel.h"
#include "views/document/plain_text.h"
#include "views/document/slow_edits.h"
#include "views/fit/arena_chart.h"
#include "views/theme/trade_off_chart.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

struct SmallerForms {
  const Target* target = nullptr;
  std::vector<ArenaOption> options;
  std::vector<FitSnapshotPtr> snapshots;
};

class ShrinkPage : public DocumentPanel {
 public:
  explicit ShrinkPage(Workbench& workbench) : DocumentPanel(workbench) {
    for (const auto& [field, name] : {std::pair(ram_, "ram"), {flash_, "flash"}}) {
      const QString key = QString("board/") + name;
      field->setObjectName(name);
      field->setPlaceholderText("as in 256K");
      field->setFixedWidth(fontMetrics().horizontalAdvance(field->placeholderText()) + 24);
      field->setText(QSettings().value(key).toString());
      connect(field, &QLineEdit::textChanged, this, [this, key](const QString& text) {
        QSettings().setValue(key, text);
        showForms();
      });
    }
    curve_->setObjectName("shrinkCurve");
    verdict_->setObjectName("shrinkVerdict");
    verdict_->setWordWrap(true);
    apply_->setObjectName("applyShrink");
    connect(curve_, &TradeOffChart::chosenChanged, this, &ShrinkPage::showChosen);
    connect(apply_, &QPushButton::clicked, this, &ShrinkPage::applyChosen);
    const auto titled = [](const QString& title, ArenaChart* chart) {
      auto* part = new QWidget;
      chart->setMinimumWidth(160);
      layColumn(part, {mutedLabel(title), {chart, 1}}, 0);
      return part;
    };
    layColumn(
        this,
        {layRow(nullptr, {plainLabel("RAM"), ram_, plainLabel("Flash"), flash_, {verdict_, 1}, apply_}, 8),
         {splitterOf(Qt::Horizontal, {curve_, titled("Before", before_), titled("After", after_)}, {300, 300, 300}),
          1}},
        4, {8, 6, 8, 0});
  }

 protected:
  void refresh() override {
    documentReplaced();
    if (!document()) return;
    verdict_->setText("Looking for smaller forms…");
    const Target* target = workbench().target().runtime == Runtime::Micro ? &workbench().target() : &microTarget;
    const auto work = [target, origin = document()->file()](const ModelPtr& model, const Progress& progress) {
      SmallerForms forms{target, findArenaOptions(*model, {target}, progress)};
      for (const ArenaOption& option : forms.options)
        forms.snapshots.push_back(takeFitSnapshot(option.model, origin, *target, progress));
      return forms;
    };
    search_ = workbench().jobs().run(
        "Looking for smaller forms", *document(), work,
        [this](SmallerForms forms) {
          forms_ = std::move(forms);
          showForms();
        },
        [this](const QString& cause) { verdict_->setText(cause.isEmpty() ? "Cancelled." : cause); });
  }

  void documentReplaced() override {
    search_ = {};
    forms_ = {};
    showForms();
  }

 private:
  static std::optional<int64_t> sizeIn(const QLineEdit* field) {
    std::optional<int64_t> bytes;
    failureOf([&] { bytes = parseByteSize(field->text().toStdString()); });
    return bytes;
  }

  /// What of the board it exceeds.
  QString excessOf(const ArenaOption& option) const {
    if (option.arenaBytes > sizeIn(ram_).value_or(INT64_MAX)) return "RAM";
    return option.fileBytes > sizeIn(flash_).value_or(INT64_MAX) ? "flash" : "";
  }

  /// Chooses the cheapest that fits, or else the smallest.
  void showForms() {
    std::vector<TradeOffChart::Point> points;
    points.reserve(forms_.options.size());
    for (const ArenaOption& option : forms_.options)
      points.push_back({{100.0 * (option.macs - forms_.options[0].macs) / std::max<int64_t>(forms_.options[0].macs, 1),
                         option.arenaBytes / 1024.0},
                        toQt(byteSizeText(option.arenaBytes)),
                        !excessOf(option).isEmpty()});
    const auto cheapest =
        sizeIn(ram_) ? std::ranges::find(points, false, &TradeOffChart::Point::isRuledOut) : points.end();
    const auto index = static_cast<int>(std::min(cheapest - points.begin(), std::ssize(points) - 1));
    curve_->setPoints(points, true);
    curve_->setLimit(sizeIn(ram_) ? std::optional(*sizeIn(ram_) / 1024.0) : std::nullopt);
    curve_->choose(index);
    before_->setSnapshot(points.empty() ? nullptr : forms_.snapshots[0]);
    if (points.empty()) showChosen();
  }

  void showChosen() {
    apply_->setEnabled(curve_->chosen() > 0);
    after_->setSnapshot(curve_->chosen() < 0 ? nullptr : forms_.snapshots[curve_->chosen()]);
    if (curve_->chosen() < 0) return;
    const ArenaOption& option = forms_.options[curve_->chosen()];
    QString text = toQt(fmt::format("Arena {} and flash {} on {}.", byteSizeText(option.arenaBytes),
                                    byteSizeText(option.fileBytes), forms_.target->name));
    if (sizeIn(ram_) || sizeIn(flash_))
      text += excessOf(option).isEmpty() ? " It fits." : " It needs more " + excessOf(option) + ".";
    if (forms_.options.size() == 1) text += " There is no smaller form.";
    verdict_->setText(text);
    verdict_->setToolTip(plainToolTip(toQt(option.means)));
  }

  void applyChosen() {
    applyPatiently(workbench(), *document(),
                   {{"shrink-arena", "--to", std::to_string(forms_.options[curve_->chosen()].arenaBytes), "--target",
                     std::string(forms_.target->name)}});
  }

  QLineEdit* ram_ = new QLineEdit;
  QLineEdit* flash_ = new QLineEdit;
  QLabel* verdict_ = plainLabel();
  QPushButton* apply_ = new QPushButton("&Apply");
  TradeOffChart* curve_ = new TradeOffChart({"Extra MACs", [](double share) { return QString("%1%").arg(share); }},
                                            {"Arena", [](double size) { return QString("%1 KiB").arg(size); }});
  ArenaChart* before_ = new ArenaChart;
  ArenaChart* after_ = new ArenaChart;
  SmallerForms forms_;
  Job search_;
};

}  // namespace

QWidget* makeShrinkPage(Workbench& workbench) { return new ShrinkPage(workbench); }

}  // namespace flatlens
