#include <QComboBox>
#include <QEvent>
#include <QHeaderView>
#include <QLabel>
#include <QScrollArea>
#include <QStyledItemDelegate>
#include <QTabWidget>

#include "core/model/constants.h"
#include "core/model/operator_facts.h"
#include "core/ops/op_spec.h"
#include "core/tools/diff/probes.h"
#include "views/diff/comparison_panels.h"
#include "views/diff/diff_marks.h"
#include "views/diff/value_plot.h"
#include "views/document/plain_text.h"
#include "views/inspector/tensor_view.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

/// Long names of properties differ at their ends.
class PropertyNameDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    option->textElideMode = Qt::ElideMiddle;
  }
};

class DetailPanel : public QWidget {
 public:
  DetailPanel(ComparisonState& state, Jobs& jobs)
      : state_(state),
        jobs_(jobs),
        title_(plainLabel()),
        table_(flatList({"Property", "A", "B"}, "pairedProperties")),
        plots_(new QWidget),
        choice_(new QComboBox),
        plot_(new ValuePlot) {
    title_->setMargin(8);
    title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    title_->setFont(bolded(title_->font()));
    table_->setItemDelegateForColumn(0, new PropertyNameDelegate(table_));
    table_->header()->setSectionResizeMode(QHeaderView::Stretch);
    choice_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    auto* views = new QTabWidget;
    views->setObjectName("pairedValues");
    views->setDocumentMode(true);
    views->addTab(plot_, "Both");
    for (const Side side : bothSides) {
      inspectors_[side] = new TensorView(jobs);
      auto* area = new QScrollArea;
      area->setWidgetResizable(true);
      area->setFrameShape(QFrame::NoFrame);
      area->setWidget(inspectors_[side]);
      views->addTab(area, side == SideA ? "Values of A" : "Values of B");
    }
    layColumn(plots_, {choice_, {views, 1}}, -1, {4, 4, 4, 0});
    layColumn(this, {title_, {splitterOf(Qt::Vertical, {table_, plots_}, {1200, 900}), 1}}, 0);

    connect(&state, &ComparisonState::selectionChanged, this, &DetailPanel::refresh);
    connect(&state, &ComparisonState::numbersChanged, this, &DetailPanel::refresh);
    connect(choice_, &QComboBox::activated, this, &DetailPanel::plot);
    refresh();
  }

 protected:
  void changeEvent(QEvent* event) override {
    if (event->type() == QEvent::PaletteChange) fillTable();
    QWidget::changeEvent(event);
  }

 private:
  struct Plottable {
    Both<TensorRef> tensors;
    Both<ArrayPtr> activations;  ///< null for weights
  };

  void refresh() {
    fillTable();
    choice_->clear();
    plottables_.clear();
    const EntityRef& entity = state_.selection()[SideB];
    if (const auto* tensor = std::get_if<TensorRef>(&entity)) offerPlot("tensor", *tensor);
    if (const auto* ref = std::get_if<OperatorRef>(&entity)) {
      const Operator& op = state_.comparison().model(SideB)[*ref];
      const OpSpec& spec = opSpec(op.type());
      for (int i = 0; i < std::ssize(op.outputs); ++i)
        offerPlot(toQt(spec.outputRole(i)), {ref->subgraph, op.outputs[i]});
      for (int i = 0; i < std::ssize(op.inputs); ++i) offerPlot(toQt(spec.inputRole(i)), {ref->subgraph, op.inputs[i]});
    }
    plots_->setVisible(!plottables_.empty());
    plot();
  }

  void fillTable() {
    const Comparison& comparison = state_.comparison();
    const Both<EntityRef>& selection = state_.selection();
    const Side side = selection[SideB].index() != 0 ? SideB : SideA;
    const bool isModel = selection[side].index() == 0;
    title_->setText(isModel ? "The two models" : toQt(entityTitle(comparison.model(side), selection[side])));
    table_->clear();
    if (isModel) {
      const ReportTable totals = totalsTable(comparison);
      for (const std::vector<std::string>& row : std::span(totals.rows).subspan(1))
        addRow(toQt(row[0]), {row[1], row[2]}, row[1] != row[2]);
    } else {
      addRow("reference", {entityReference(selection[SideA]), entityReference(selection[SideB])}, false);
    }
    if (state_.numbers())
      for (const TensorError& tensor : state_.numbers()->tensors)
        if (state_.isSelected(tensor)) addErrorRows(tensor);
    // What only the matching knows, such as other sources and changed weights.
    for (const Change& change : comparison.changes) {
      if (change.where != selection) continue;
      if (change.kind == ChangeKind::Rewired || change.kind == ChangeKind::Interface ||
          change.kind == ChangeKind::Weights)
        for (const auto& [field, values] : change.details) addRow(displayText(field), values, true);
      if (const auto& weights = change.weights) {
        addRow("elements changed", {"", fmt::format("{} of {}", weights->changed, weights->elements)}, true);
        addRow("largest change", {"", fmt::format("{:.4g}", weights->largest)}, true);
        addRow("mean change", {"", fmt::format("{:.4g}", weights->mean)}, true);
      }
    }
    const bool onBothSides = selection[SideA].index() == selection[SideB].index();
    for (const PropertyPair& pair : pairedProperties(comparison, selection))
      addRow(displayText(pair.detail.field), pair.detail.values, onBothSides && pair.differs());
  }

  void addRow(const QString& name, const Both<std::optional<std::string>>& values, bool differs) {
    const QStringList cells{name, displayText(values[SideA].value_or("—")), displayText(values[SideB].value_or("—"))};
    auto* item = new QTreeWidgetItem(table_, cells);
    const OperatorTint tint = statusTint(OperatorStatus::Changed, palette());
    if (differs) item->setText(0, tint.symbol + ' ' + name);
    for (int column = 0; column < cells.size(); ++column) {
      item->setToolTip(column, plainToolTip(cells[column].left(600)));
      if (differs) item->setBackground(column, blend(palette().base().color(), tint.colour, 0.14));
    }
  }

  void addErrorRows(const TensorError& tensor) {
    for (const auto& [prefix, stats] : {std::pair("local ", &tensor.local), {"", &tensor.accumulated}}) {
      if (stats->count == 0) continue;
      const std::vector<std::string> cells = errorCells(*stats);
      for (size_t i = 0; i < cells.size(); ++i) addRow(prefix + toQt(errorHeadings[i]), {"", cells[i]}, false);
    }
  }

  void offerPlot(const QString& title, TensorRef tensorOfB) {
    const Comparison& comparison = state_.comparison();
    if (const TensorError* error = state_.errorOf(tensorOfB)) {
      const auto& [given, b] = error->values;
      const ArrayPtr a = b ? laidOutLike(comparison, given, *b) : nullptr;
      if (!a || !holdsRealValues(a->type()) || !holdsRealValues(b->type())) return;
      plottables_.push_back({error->tensors, {a, b}});
      choice_->addItem(title + ": activations of the first sample");
      return;
    }
    const Model& model = comparison.model(SideB);
    tensorOfB.id = beforeDecoding(model.subgraphs[tensorOfB.subgraph], tensorOfB.id);
    const EntityRef partner = comparison.matching.partner(SideB, EntityRef(tensorOfB));
    const auto* inA = std::get_if<TensorRef>(&partner);
    if (!inA || !model.isConstant(model[tensorOfB])) return;
    plottables_.push_back({{*inA, tensorOfB}});
    choice_->addItem(title + ": weights");
  }

  void plot() {
    plot_->setData(std::nullopt);
    job_ = {};
    decoding_ = {};
    for (TensorView* inspector : inspectors_) inspector->setValues(nullptr);
    if (plottables_.empty()) return;
    inspect(plottables_[choice_->currentIndex()]);
    const auto reduce = [comparison = state_.sharedComparison(),
                         subject = plottables_[choice_->currentIndex()]](const Progress& progress) {
      const Both<const Model*> models{&comparison->model(SideA), &comparison->model(SideB)};
      const auto activations = [&](Side side) {
        return RealValues(*models[side], subject.tensors[side], *subject.activations[side]);
      };
      if (subject.activations[SideA]) return ValuePlotData({activations(SideA), activations(SideB)}, true, progress);
      const auto weights = pairedWeights(models, subject.tensors);
      require(weights.has_value(), "their elements do not correspond");
      return ValuePlotData(*weights, false, progress);
    };
    job_ = jobs_.run(
        {}, reduce, [this](ValuePlotData data) { plot_->setData(std::move(data)); },
        [this, index = choice_->currentIndex()](const QString& cause) {
          choice_->setItemText(index, choice_->itemText(index).section(':', 0, 0) + ": " + cause);
        });
  }

  void inspect(const Plottable& subject) {
    const auto decode = [comparison = state_.sharedComparison(), subject](const Progress&) {
      Both<ShownValuesPtr> shown;
      for (const Side side : bothSides) {
        const Model& model = comparison->model(side);
        const TensorRef tensor = subject.tensors[side];
        shown[side] = std::make_shared<const ShownValues>(
            model, tensor,
            subject.activations[side] ? *subject.activations[side] : decodeConstant(model, model[tensor]), true);
      }
      return shown;
    };
    const auto show = [this](const Both<ShownValuesPtr>& shown) {
      for (const Side side : bothSides) inspectors_[side]->setValues(shown[side]);
    };
    decoding_ = jobs_.run({}, decode, show, [](const QString&) {});
  }

  ComparisonState& state_;
  Jobs& jobs_;
  QLabel* title_;
  QTreeWidget* table_;
  QWidget* plots_;
  QComboBox* choice_;
  ValuePlot* plot_;
  Both<TensorView*> inspectors_{};
  std::vector<Plottable> plottables_;
  Job job_;
  Job decoding_;
};

}  // namespace

QWidget* makeDetailPanel(ComparisonState& state, Jobs& jobs) { return new DetailPanel(state, jobs); }

}  // namespace flatlens
