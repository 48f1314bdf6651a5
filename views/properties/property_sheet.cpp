#include "views/properties/property_sheet.h"

#include <QCheckBox>
#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QToolButton>

#include "core/model/constants.h"
#include "views/document/entity_text.h"
#include "views/document/plain_text.h"
#include "views/properties/sheet_widgets.h"

namespace flatlens {

PropertySheet::PropertySheet(Document& document, QSet<QString>& closed)
    : document_(document), model_(document.model()), closed_(closed), column_(new QVBoxLayout(this)) {
  column_->setContentsMargins({});
  column_->setSpacing(0);
  column_->addStretch(1);
}

void PropertySheet::addHeader(const EntityRef& entity, const QString& title, const QString& subtitle) {
  auto* name = new TextField(withBreaksAfterSeparators(title), {});
  name->setObjectName("title");
  QFont large = font();
  large.setBold(true);
  large.setPointSizeF(large.pointSizeF() * 1.25);
  name->setFont(large);
  auto* icon = new QToolButton;
  icon->setIcon(entityIcon(entity));
  icon->setIconSize({22, 22});
  icon->setAutoRaise(true);
  icon->setFocusPolicy(Qt::NoFocus);
  icon->setToolTip("Show in the graph");
  connect(icon, &QToolButton::clicked, this, [this, entity] { document_.scrollTo(entity); });
  QLabel* below = mutedLabel(subtitle);
  below->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  below->setTextInteractionFlags(Qt::TextSelectableByMouse);
  auto* header = new QGridLayout;
  header->setContentsMargins(6, 8, 10, 8);
  header->setHorizontalSpacing(6);
  header->setVerticalSpacing(1);
  header->addWidget(icon, 0, 0, 2, 1, Qt::AlignTop);
  header->addWidget(name, 0, 1);
  header->addWidget(below, 1, 1);
  column_->insertLayout(0, header);
}

void PropertySheet::beginSection(const QString& title) {
  sectionTitle_ = title;
  rows_ = nullptr;
}

void PropertySheet::openSection() {
  auto* body = new QWidget(this);
  rows_ = new QGridLayout(body);
  rows_->setContentsMargins(10, 2, 10, 10);
  rows_->setHorizontalSpacing(10);
  rows_->setVerticalSpacing(6);
  rows_->setColumnMinimumWidth(0, fontMetrics().horizontalAdvance("output 0"));
  rows_->setColumnStretch(1, 1);
  if (!sectionTitle_.isEmpty()) {
    auto* heading = new SectionHeading(sectionTitle_);
    heading->setChecked(!closed_.contains(sectionTitle_));
    if (!heading->isChecked()) body->hide();
    connect(heading, &QAbstractButton::toggled, body, [this, body, title = sectionTitle_](bool open) {
      body->setVisible(open);
      if (!closed_.remove(title)) closed_.insert(title);
    });
    column_->insertWidget(column_->count() - 1, heading);
  }
  column_->insertWidget(column_->count() - 1, body);
}

void PropertySheet::addRow(const QString& label, QWidget* widget) {
  if (!rows_) openSection();
  const int row = rows_->count() == 0 ? 0 : rows_->rowCount();
  if (label.isEmpty()) return rows_->addWidget(widget, row, 0, 1, 2);
  widget->setObjectName(sectionTitle_.isEmpty() ? label : sectionTitle_ + '/' + label);
  const QString shown = fontMetrics().elidedText(label, Qt::ElideMiddle, fontMetrics().averageCharWidth() * 28);
  QLabel* caption = mutedLabel(shown);
  if (shown != label) caption->setToolTip(plainToolTip(label));
  const auto* field = qobject_cast<TextField*>(widget);
  const bool hangs = field || qobject_cast<LinkButton*>(widget);
  if (field && !field->isReadOnly()) caption->setContentsMargins(0, 4, 0, 0);
  rows_->addWidget(caption, row, 0, hangs ? Qt::AlignTop : Qt::AlignVCenter);
  rows_->addWidget(widget, row, 1);
}

void PropertySheet::addText(const QString& label, const QString& text) {
  constexpr int longest = 4000;
  if (!text.isEmpty()) addRow(label, new TextField(text.size() > longest ? text.left(longest) + "…" : text, {}));
}

void PropertySheet::requestEdit(EditStart words, const QString& value) {
  words.push_back(value.toStdString());
  emit editRequested({std::move(words)});
}

void PropertySheet::addField(const QString& label, const QString& text, const EditStart& edit) {
  constexpr int longestEditable = 20'000;
  if (text.size() > longestEditable || !model().dialect().canBeEdited) return addText(label, text);
  auto* field = new TextField(text, [this, edit](const QString& value) { requestEdit(edit, value); });
  field->setAccessibleName(label);
  addRow(label, field);
}

void PropertySheet::addChoice(const QString& label, const QString& value,
                              const QList<std::pair<QString, QString>>& choices, const EditStart& edit) {
  auto* box = new QComboBox;
  box->setAccessibleName(label);
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  box->setMinimumContentsLength(4);
  box->setFocusPolicy(Qt::StrongFocus);
  for (const auto& [shown, given] : choices) box->addItem(shown, given);
  if (box->findData(value) < 0) box->addItem(value, value);
  box->setCurrentIndex(box->findData(value));
  connect(box, &QComboBox::currentIndexChanged, this,
          [this, box, edit] { requestEdit(edit, box->currentData().toString()); });
  addRow(label, box);
}

void PropertySheet::addFlag(const QString& label, bool value, const EditStart& edit) {
  if (!model().dialect().canBeEdited) return addText(label, value ? "true" : "false");
  auto* box = new QCheckBox(value ? "true" : "false");
  box->setAccessibleName(label);
  box->setChecked(value);
  connect(box, &QCheckBox::toggled, this, [this, edit](bool set) { requestEdit(edit, set ? "true" : "false"); });
  addRow(label, box);
}

void PropertySheet::addLink(const QString& label, const EntityRef& entity, const QString& name,
                            const QStringList& details, std::function<void()> follow) {
  auto* link = new LinkButton(name, details);
  link->setEnabled(entityExists(model(), entity));
  if (!follow) follow = [this, entity] { document_.reveal(entity); };
  connect(link, &QAbstractButton::clicked, this, std::move(follow));
  addRow(label, link);
}

void PropertySheet::addTensorLink(const QString& label, TensorRef ref) {
  constexpr int64_t mostShown = 8;
  if (!ref.id) return addText(label, "omitted");
  QStringList details;
  if (const Tensor* tensor = model().find(ref)) {
    if (!settled_) settled_ = document_.settledModel();
    details = {declaredTypeText(settled_->find(ref) ? (*settled_)[ref] : *tensor),
               toQt(quantizationFormula(tensor->quantization))};
    details.append(failureOf([&] {
      if (elementCount(tensor->shape) > mostShown) return;
      if (const ArrayPtr value = quickValue(document_, model(), ref))
        details.append("= " + firstElementsText(*value, mostShown));
    }));
  }
  addLink(label, ref, tensorTitle(model(), ref), details);
}

void PropertySheet::addMany(size_t count, const std::function<void(size_t)>& add, size_t first) {
  const size_t end = std::min(count, first == 0 ? 40 : first + 200);
  for (size_t i = first; i < end; ++i) add(i);
  if (end == count) return;
  auto* more = new LinkButton(QString("Show more (%1 left)").arg(groupedNumber(count - end)), {});
  addRow({}, more);
  // Later rows of the section may follow, so the rest gets a grid of its own in the place kept here.
  auto* rest = new QGridLayout;
  rest->setColumnMinimumWidth(0, rows_->columnMinimumWidth(0));
  rest->setColumnStretch(1, 1);
  rows_->addLayout(rest, rows_->rowCount(), 0, 1, 2);
  connect(more, &QAbstractButton::clicked, this, [this, more, rest, count, add, end, title = sectionTitle_] {
    more->hide();
    rows_ = rest;
    sectionTitle_ = title;
    addMany(count, add, end);
  });
}

ArrayPtr quickValue(const Document& document, const Model& model, TensorRef ref) {
  constexpr int64_t mostDecoded = 1 << 18;
  if (ArrayPtr computed = document.computedValue(ref)) return computed;
  const Tensor& tensor = model[ref];
  if (!model.isConstant(tensor)) return nullptr;
  const bool sharesBytes = !tensor.sparsity && storedBits(tensor.type) >= 8;
  if (!sharesBytes && elementCount(tensor.shape) > mostDecoded) return nullptr;
  return share(decodeConstant(model, tensor));
}

}  // namespace flatlens
