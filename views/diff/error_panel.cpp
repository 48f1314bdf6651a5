#include <QHeaderView>
#include <QLabel>
#include <QTabWidget>
#include <QTreeView>

#include "core/model/references.h"
#include "views/diff/comparison_panels.h"
#include "views/diff/error_chart.h"
#include "views/document/plain_text.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

/// Every compared tensor: those with a local error by its size, then the rest in order.
class RankingModel : public QAbstractTableModel {
 public:
  RankingModel(const ComparisonState& state, QObject* parent) : QAbstractTableModel(parent), state_(state) {}

  void reload() {
    beginResetModel();
    rows_.clear();
    for (const TensorError& tensor : state_.numbers()->tensors) rows_.push_back(&tensor);
    std::ranges::stable_sort(rows_, {}, [](const TensorError* tensor) { return tensor->local.sqnr(); });
    endResetModel();
  }

  const std::vector<const TensorError*>& rows() const { return rows_; }
  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(rows_.size());
  }
  int columnCount(const QModelIndex& /*parent*/) const override { return headings.size(); }

  QVariant headerData(int section, Qt::Orientation /*orientation*/, int role) const override {
    return role == Qt::DisplayRole ? headings[section] : QVariant();
  }

  QVariant data(const QModelIndex& index, int role) const override {
    const TensorError& tensor = *rows_[index.row()];
    if (role == Qt::DisplayRole) return toQt(cell(tensor, index.column()));
    if (role == Qt::ToolTipRole && index.column() == 0) return plainToolTip(toQt(cell(tensor, 0)));
    return {};
  }

 private:
  static constexpr std::array headings{"Layer", "Local", "Accumulated", "Saturated"};

  std::string cell(const TensorError& tensor, int column) const {
    switch (column) {
      case 0:
        return locationText(tensor.subject()) + "  " + entityTitle(state_.comparison().model(SideB), tensor.subject());
      case 1: return tensor.local.count > 0 ? sqnrText(tensor.local.sqnr()) : "";
      case 2: return sqnrText(tensor.accumulated.sqnr());
      default: return fmt::format("{:.1f}%", 100 * tensor.accumulated.saturation());
    }
  }

  const ComparisonState& state_;
  std::vector<const TensorError*> rows_;
};

}  // namespace

QWidget* makeErrorPanel(ComparisonState& state, Workbench& workbench) {
  auto* panel = new QWidget;
  QLabel* summary = plainLabel();
  summary->setObjectName("errorSummary");
  summary->setWordWrap(true);
  summary->setMargin(6);
  auto* table = new QTreeView;
  auto* ranking = new RankingModel(state, table);
  table->setObjectName("errorRanking");
  table->setModel(ranking);
  table->setRootIsDecorated(false);
  table->setUniformRowHeights(true);
  table->header()->setStretchLastSection(false);
  table->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  table->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  auto* tabs = new QTabWidget;
  tabs->setDocumentMode(true);
  tabs->setTabBarAutoHide(true);
  tabs->addTab(table, "Layers");
  const int blameTab = tabs->addTab(makeBlamePanel(state, workbench), "Blame");
  layColumn(panel, {summary, {splitterOf(Qt::Horizontal, {makeErrorChart(state), tabs}, {800, 1200}), 1}}, 0);
  panel->hide();

  QObject::connect(&state, &ComparisonState::numbersChanged, panel, [=, &state] {
    tabs->setTabVisible(blameTab, !state.numbers()->blame.empty());
    ranking->reload();
    summary->setText(toQt(fmt::format("{}", fmt::join(numericSummary(state.comparison(), *state.numbers()), " "))));
    summary->setToolTip(plainToolTip(toQt(fmt::format("{}", fmt::join(state.numbers()->notes, "\n")))));
    panel->show();
  });
  QObject::connect(table->selectionModel(), &QItemSelectionModel::currentRowChanged, panel,
                   [&state, ranking](const QModelIndex& index) {
                     if (index.isValid() && !state.isSelected(*ranking->rows()[index.row()]))
                       state.reveal(*ranking->rows()[index.row()]);
                   });
  QObject::connect(&state, &ComparisonState::selectionChanged, panel, [&state, table, ranking] {
    const auto row =
        std::ranges::find_if(ranking->rows(), [&](const TensorError* tensor) { return state.isSelected(*tensor); });
    table->setCurrentIndex(ranking->index(static_cast<int>(row - ranking->rows().begin()), 0));
  });
  return panel;
}

}  // namespace flatlens
