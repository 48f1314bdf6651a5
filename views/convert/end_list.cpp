#include "views/convert/end_list.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QGridLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>
#include <QTreeWidgetItemIterator>

#include "core/model/graph_nodes.h"
#include "views/document/plain_text.h"

namespace flatlens {
namespace {

constexpr int nameColumn = 0;
constexpr int typeColumn = 1;
constexpr int shapeColumn = 2;

QLineEdit* shapeField(const Tensor* tensor) {
  const PartialShape shape = tensor ? partialShapeOf(*tensor) : PartialShape();
  auto* field = new QLineEdit(toQt(fmt::format("{}", fmt::join(shape.value_or(Shape()), ","))));
  field->setPlaceholderText(shape && shape->empty() ? "scalar" : "not stated");
  field->setToolTip("Sizes such as 1,32,32,1, with -1 for an axis that stays dynamic");
  field->setProperty("stated", field->text());
  return field;
}

}  // namespace

EndList::EndList(const Subgraph& graph, Side side, QWidget* parent)
    : QWidget(parent), graph_(graph), side_(side), rows_(new QTreeWidget), field_(new QLineEdit) {
  const bool areInputs = side == Side::Inputs;
  setObjectName(areInputs ? "inputs" : "outputs");
  QStringList names;
  for (const TensorId id : graph.tensors.ids()) {
    if (isControlTensor(graph.tensors[id])) continue;
    names.append(toQt(graph.tensors[id].name));
    tensors_.insert(names.back(), id);
  }
  rows_->setHeaderLabels(areInputs ? QStringList{"Input", "Type", "Shape"} : QStringList{"Output", "Type"});
  rows_->setRootIsDecorated(false);
  rows_->setSelectionMode(QAbstractItemView::NoSelection);
  rows_->header()->setStretchLastSection(false);
  rows_->header()->setSectionResizeMode(nameColumn, QHeaderView::Stretch);
  if (areInputs) rows_->setColumnWidth(shapeColumn, fontMetrics().horizontalAdvance("-1,1024,1024,1024") + 16);

  auto* completer = new QCompleter(names, this);
  completer->setFilterMode(Qt::MatchContains);
  completer->setCaseSensitivity(Qt::CaseInsensitive);
  field_->setCompleter(completer);
  field_->setPlaceholderText(areInputs ? "Another node to feed" : "Another node to fetch");
  auto* button = new QPushButton("Add");
  button->setAutoDefault(false);
  connect(button, &QPushButton::clicked, this, &EndList::addTyped);
  // The completer fills the field after this signal.
  connect(completer, qOverload<const QString&>(&QCompleter::activated), this, &EndList::addTyped, Qt::QueuedConnection);

  auto* layout = new QGridLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(rows_, 0, 0, 1, 2);
  layout->addWidget(field_, 1, 0);
  layout->addWidget(button, 1, 1);
  for (const TensorId id : areInputs ? graph.inputs : graph.outputs) add(toQt(graph.tensors[id].name));
}

void EndList::add(const QString& name) {
  QTreeWidgetItem* row = rows_->findItems(name, Qt::MatchExactly).value(0);
  if (!row) {
    const Tensor* tensor = graph_.tensors.find(tensors_.value(name));
    row = new QTreeWidgetItem(rows_, {name});
    row->setText(typeColumn, tensor ? toQt(typeName(tensor->type)) : QString());
    if (side_ == Side::Inputs) rows_->setItemWidget(row, shapeColumn, shapeField(tensor));
  }
  row->setCheckState(nameColumn, Qt::Checked);
  rows_->scrollToItem(row);
}

void EndList::addTyped() {
  if (const QString name = field_->text().trimmed(); !name.isEmpty()) add(name);
  field_->clear();
}

std::vector<std::string> EndList::names() const {
  QStringList names;
  for (QTreeWidgetItemIterator row(rows_, QTreeWidgetItemIterator::Checked); *row; ++row)
    names.append((*row)->text(nameColumn));
  if (const QString typed = field_->text().trimmed(); !typed.isEmpty() && !names.contains(typed)) names.append(typed);
  std::vector<std::string> texts;
  for (const QString& name : names) texts.push_back(name.toStdString());
  return texts;
}

std::vector<std::string> EndList::shapes() const {
  std::vector<std::string> shapes;
  for (QTreeWidgetItemIterator row(rows_, QTreeWidgetItemIterator::Checked); *row; ++row) {
    const auto* field = qobject_cast<QLineEdit*>(rows_->itemWidget(*row, shapeColumn));
    if (field && !field->text().trimmed().isEmpty() && field->text() != field->property("stated").toString())
      shapes.push_back(((*row)->text(nameColumn) + '=' + field->text()).toStdString());
  }
  return shapes;
}

}  // namespace flatlens
