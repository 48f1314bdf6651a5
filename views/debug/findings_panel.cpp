#include "views/debug/findings_panel.h"

#include <QHeaderView>
#include <QLabel>

#include "views/document/entity_text.h"
#include "views/document/plain_text.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

constexpr size_t mostShownTerms = 20'000;

QString exactNumber(double number) {
  return toQt(static_cast<float>(number) == number && number != std::round(number)
                  ? fmt::format("{}", static_cast<float>(number))
                  : fmt::format("{}", number));
}

}  // namespace

FindingsPanel::FindingsPanel(Workbench& workbench)
    : DocumentPanel(workbench),
      heading_(plainLabel()),
      stages_(flatList({"Stage", "Gives", "How"}, "explainedStages")),
      elements_(flatList({}, "foundElements")) {
  heading_->setWordWrap(true);
  heading_->setMargin(8);
  heading_->setAlignment(Qt::AlignTop);
  stages_->setWordWrap(true);
  stages_->setUniformRowHeights(false);
  for (QTreeWidget* table : {stages_, elements_}) table->setFrameShape(QFrame::NoFrame);
  layColumn(this, {heading_, {stages_, 2}, {elements_, 3}});
  connect(elements_, &QTreeWidget::itemClicked, this, [this](const QTreeWidgetItem* row, int clicked) {
    const auto found = links_.find({row, clicked});
    if (found != links_.end() && document()->model()->find(found->second.first))
      document()->inspect(found->second.first, found->second.second);
  });
  listenTo(&Document::modelChanged, [this] { documentReplaced(); });
  documentReplaced();
}

void FindingsPanel::documentReplaced() {
  begin("Right-click a computed value in the tensor inspector to see how it came about.", {});
}

void FindingsPanel::begin(const QString& heading, const QStringList& columns) {
  heading_->setText(heading);
  links_.clear();
  stages_->clear();
  stages_->hide();
  elements_->clear();
  elements_->setColumnCount(static_cast<int>(columns.size()));
  elements_->setHeaderLabels(columns);
  elements_->setVisible(!columns.empty());
}

void FindingsPanel::explain(DebugSession& session, TensorRef tensor, int64_t element) {
  const auto result = std::make_shared<ExplainedElement>();
  session.ask(
      [=](Debugger& debugger, const Progress& progress) {
        *result = explainValue(debugger.timeline(), tensor, {element}, progress);
      },
      [=, this, asked = &session.document()] {
        if (asked == document()) showExplanation(tensor, element, *result);
      });
}

void FindingsPanel::showExplanation(TensorRef tensor, int64_t element, const ExplainedElement& explained) {
  const Model& model = *document()->model();
  const Operator& op = model[explained.op];
  const OpSpec& spec = opSpec(op.type());
  const Explanation& explanation = explained.explanation;
  QString heading =
      QString("%1 gives %2 for element %3, from %4.")
          .arg(operatorTitle(model, explained.op), exactNumber(explanation.result()),
               toQt(indexText(explained.shape, element)), countText(std::ssize(explanation.terms), "term"));
  if (explanation.result() != explained.computed && !std::isnan(explained.computed))
    heading += QString(" The fast kernel rounds in another order and gave %1.").arg(exactNumber(explained.computed));
  if (explanation.terms.size() > mostShownTerms)
    heading += QString(" The first %1 are listed.").arg(groupedNumber(mostShownTerms));
  QStringList columns{"Term"};
  for (const Explanation::Term& term : explanation.terms)
    while (columns.size() <= std::ssize(term.elements))
      columns << toQt(spec.inputRole(term.elements[columns.size() - 1].input));
  begin(heading, columns);

  for (const Explanation::Stage& stage : explanation.stages)
    new QTreeWidgetItem(stages_, {toQt(stage.name), exactNumber(stage.value), toQt(stage.detail)});
  for (const Explanation::Term& term :
       std::span(explanation.terms).first(std::min(explanation.terms.size(), mostShownTerms))) {
    auto* row = new QTreeWidgetItem(elements_, {exactNumber(term.contribution)});
    for (int column = 1; const Explanation::Element& part : term.elements) {
      const QString role = toQt(spec.inputRole(part.input));
      const QString index = toQt(indexText(explained.inputShapes[part.input], part.index));
      row->setText(column, exactNumber(part.value) + " at " + (role == columns[column] ? index : role + index));
      links_[{row, column++}] = {{tensor.subgraph, op.inputs[part.input]}, part.index};
    }
  }
  stages_->show();
  workbench().showDock(this);
  for (const QTreeWidget* table : {stages_, elements_}) table->header()->resizeSections(QHeaderView::ResizeToContents);
  // The view wraps a cell's text but does not make its row taller for that.
  const int room = std::max(width() - stages_->columnWidth(0) - stages_->columnWidth(1) - 16, 80);
  stages_->setColumnWidth(2, room);
  for (int i = 0; i < stages_->topLevelItemCount(); ++i) {
    QTreeWidgetItem* row = stages_->topLevelItem(i);
    row->setSizeHint(2, {room, fontMetrics().boundingRect(0, 0, room, 0, Qt::TextWordWrap, row->text(2)).height() + 6});
  }
}

void FindingsPanel::match(DebugSession& session, const QString& path) {
  const auto result = std::make_shared<std::pair<DeviceMatch, std::vector<std::string>>>();
  session.move(
      [=](Debugger& debugger, const Progress& progress) {
        const TensorDump expected = readTensorDump(path.toStdString(), debugger.model());
        *result = {matchDevice(debugger, expected, defaultMatchTolerance, progress), expected.ignored};
      },
      [=, this, asked = &session.document()] {
        if (asked == document()) showMatch(result->first, result->second);
      });
}

void FindingsPanel::showMatch(const DeviceMatch& match, const std::vector<std::string>& ignored) {
  const QString passedOver = ignored.empty() ? ""
                                             : QString(" %1, such as “%2”, match no tensor.")
                                                   .arg(countText(std::ssize(ignored), "name"), toQt(ignored.front()));
  workbench().showDock(this);
  if (match.differences.empty())
    return begin(countText(match.compared, "tensor") + " compared, and all agree." + passedOver, {});
  const TensorDifference& first = match.differences.front();
  begin(QString("%1 of %2 differ. The first: %3.%4 %5")
            .arg(groupedNumber(match.differences.size()), countText(match.compared, "tensor"), toQt(first.summary()),
                 passedOver, toQt(match.explanation())),
        {"Element", "Here", "Expected"});
  for (const int64_t i : first.elements) {
    const auto* row = new QTreeWidgetItem(
        elements_, {toQt(indexText(first.actual->shape(), i)), displayText(first.actual->elementText(i)),
                    displayText(first.expected->elementText(i))});
    for (const int column : {0, 1, 2}) links_[{row, column}] = {first.tensor, i};
  }
  for (const TensorDifference& other : std::span(match.differences).subspan(1)) {
    auto* row =
        new QTreeWidgetItem(elements_, {QString("Invocation %1: ").arg(other.invocation) + toQt(other.summary())});
    row->setFirstColumnSpanned(true);
    links_[{row, 0}] = {other.tensor, other.elements.empty() ? 0 : other.elements.front()};
  }
  elements_->header()->resizeSections(QHeaderView::ResizeToContents);
}

}  // namespace flatlens
