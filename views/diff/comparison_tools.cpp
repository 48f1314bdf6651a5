// Searching and stepping within a comparison.

#include <QLabel>
#include <QLineEdit>

#include "core/model/connections.h"
#include "views/diff/comparison_panels.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

/// Those of B in their order, then those that only A has. A pair is found by either side's words.
std::vector<Both<EntityRef>> findInBoth(const Comparison& comparison, const QStringList& words) {
  const auto matches = [&](Side side, const EntityRef& entity) {
    if (entity.index() == 0) return false;
    const QString text = toQt(entityReference(entity) + ' ' + entityTitle(comparison.model(side), entity));
    return std::ranges::all_of(words, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
  };
  std::vector<Both<EntityRef>> hits;
  for (const Side side : {SideB, SideA}) {
    const auto offer = [&](const EntityRef& entity) {
      Both<EntityRef> pair;
      pair[side] = entity;
      pair[opposite(side)] = comparison.matching.partner(side, entity);
      if ((side == SideB || pair[SideB].index() == 0) && (matches(SideA, pair[SideA]) || matches(SideB, pair[SideB])))
        hits.push_back(pair);
    };
    const Model& model = comparison.model(side);
    for (const SubgraphId id : model.subgraphs.ids()) {
      const Subgraph& subgraph = model.subgraphs[id];
      const Connections connections(subgraph);
      for (const OperatorId op : subgraph.order) offer(OperatorRef{id, op});
      // An operator's title has its output's name.
      for (const TensorId tensor : subgraph.tensors.ids())
        if (!connections.producer(tensor)) offer(TensorRef{id, tensor});
    }
  }
  return hits;
}

class ComparisonSearch : public QWidget {
 public:
  explicit ComparisonSearch(ComparisonState& state) : state_(state) {
    query_->setObjectName("comparisonSearch");
    query_->setPlaceholderText("Find in both (Ctrl+F)");
    query_->setClearButtonEnabled(true);
    query_->setMinimumWidth(fontMetrics().averageCharWidth() * 36);
    layRow(this, {count_, query_}, 6);
    connect(query_, &QLineEdit::textChanged, this, [this] {
      hits_.reset();
      count_->clear();
    });
    connect(query_, &QLineEdit::returnPressed, this, [this] { step(1); });
    addAction("Find", QKeySequence::Find, this, [this] {
      query_->setFocus();
      query_->selectAll();
    });
    addAction("Next", Qt::Key_F3, this, [this] { step(1); });
    addAction("Previous", Qt::SHIFT | Qt::Key_F3, this, [this] { step(-1); });
  }

 private:
  void step(int direction) {
    const QStringList words = query_->text().split(' ', Qt::SkipEmptyParts);
    if (words.isEmpty()) return;
    if (!hits_) {
      hits_ = findInBoth(state_.comparison(), words);
      current_ = direction > 0 ? -1 : 0;
    }
    const int64_t count = std::ssize(*hits_);
    if (count == 0) return count_->setText("No match");
    current_ = (current_ + direction + count) % count;
    count_->setText(groupedNumber(current_ + 1) + " of " + groupedNumber(count));
    state_.reveal((*hits_)[current_]);
  }

  ComparisonState& state_;
  QLineEdit* query_ = new QLineEdit;
  QLabel* count_ = plainLabel();
  std::optional<std::vector<Both<EntityRef>>> hits_;
  int64_t current_ = 0;
};

}  // namespace

QWidget* makeComparisonSearch(ComparisonState& state) { return new ComparisonSearch(state); }

void addStepActions(QToolBar& bar, ComparisonState& state, const std::function<void()>& run) {
  const auto add = [&](const char* icon, const QString& text, const QKeySequence& keys,
                       const std::function<bool()>& move) {
    QAction* action = bar.addAction(themedIcon(icon), text, keys, &bar, [run, move] {
      if (!move()) run();
    });
    action->setObjectName(text);
    action->setPriority(QAction::LowPriority);
    action->setToolTip(QString("%1 (%2)").arg(text, keys.toString()));
  };
  add("step-back", "Step Both Back", Qt::SHIFT | Qt::Key_F10, [&state] { return state.step(-1); });
  add("step-over", "Step Both", Qt::Key_F10, [&state] { return state.step(1); });
  add("breakpoint", "Run Both Until They Part", Qt::Key_F5, [&state] { return state.stepToDivergence(); });
}

}  // namespace flatlens
