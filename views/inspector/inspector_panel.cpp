#include "views/inspector/inspector_panel.h"

#include <QComboBox>
#include <QLabel>
#include <QMenu>

#include "core/formats/model_file.h"
#include "core/model/constants.h"
#include "core/ops/op_spec.h"
#include "views/document/document_panel.h"
#include "views/document/entity_text.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/document/saving.h"
#include "views/inspector/shown_values.h"
#include "views/inspector/tensor_view.h"
#include "views/inspector/value_grid.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

std::optional<TensorRef> tensorToInspect(const Document& document, const EntityRef& entity) {
  if (const auto* tensor = std::get_if<TensorRef>(&entity)) return *tensor;
  const Model& model = *document.model();
  const auto* ref = std::get_if<OperatorRef>(&entity);
  if (!ref || !model.find(*ref)) return std::nullopt;
  const Operator& op = model[*ref];
  std::optional<TensorRef> chosen;
  if (!op.outputs.empty()) chosen = {ref->subgraph, op.outputs.front()};
  if (chosen && model.find(*chosen) && document.computedValue(*chosen)) return chosen;
  size_t largest = 0;
  for (const TensorId operand : std::span(op.inputs).first(std::min<size_t>(op.inputs.size(), 24))) {
    const TensorId input = beforeDecoding(model.subgraphs[ref->subgraph], operand);
    const Tensor* tensor = model.find(TensorRef{ref->subgraph, input});
    if (!tensor || model.storedData(*tensor).size() <= largest) continue;
    largest = model.storedData(*tensor).size();
    chosen = {ref->subgraph, input};
  }
  return chosen;
}

/// The values of the selected tensor, constant or computed. For an operator, its output, or before a run its weights.
class InspectorPanel : public DocumentPanel {
 public:
  explicit InspectorPanel(Workbench& workbench) : DocumentPanel(workbench) {
    layColumn(this, {});
    refreshOn(&Document::valuesChanged);
    listenTo(&Document::selectionChanged, [this] {
      followsSelection_ = true;
      wantedElement_.reset();
      invalidate();
    });
    listenTo(&Document::inspectRequested, [this](TensorRef tensor, std::optional<int64_t> element) {
      target_ = tensor;
      wantedElement_ = element;
      followsSelection_ = std::holds_alternative<OperatorRef>(document()->selected()) && !element;
      this->workbench().showDock(this);
      invalidate();
    });
  }

  QSize sizeHint() const override { return {600, fontMetrics().height() * 23}; }

 protected:
  void refresh() override {
    if (!view_) build();
    if (!document()) return;
    if (const QString failure = failureOf([&] { requireUnchanged(document()->file()); }); !failure.isNull()) {
      loading_ = {};
      return showMessage("No values can be shown: " + failure);
    }
    followSelection();
    const ModelPtr& model = document()->model();
    const Tensor* tensor = target_ ? model->find(*target_) : nullptr;
    if (!tensor) {
      source_ = {};
      loading_ = {};
      name_->clear();
      facts_->clear();
      return showMessage("Select a tensor, an edge or an operator to see its values.");
    }
    const Source source{model, *target_, document()->computedValue(*target_), form_->currentIndex() == 0};
    if (source == source_ && (view_->values() || loading_.isRunning())) {
      if (wantedElement_ && !loading_.isRunning()) view_->goToElement(*std::exchange(wantedElement_, {}));
      return;
    }
    const bool sameTensor = std::exchange(source_, source).tensor == source.tensor;
    loading_ = {};
    name_->setText(name_->fontMetrics().elidedText(tensorTitle(*model, *target_), Qt::ElideMiddle, width() / 2));
    name_->setToolTip(plainToolTip(tensorTitle(*model, *target_)));
    facts_->setText(source.computed ? toQt(source.computed->arrayType().text()) + ", computed"
                                    : declaredTypeText(*tensor) + ", " + tensorKindText(*model, *tensor, false, false));
    if (!source.computed && !model->isConstant(*tensor)) {
      facts_->setText(declaredTypeText(*tensor));
      return showMessage("This tensor has no value yet. Run the model, or step past the operator that writes it.");
    }
    // Another tensor's values must never stand under this one's name.
    if (!sameTensor) view_->setValues(nullptr);
    const auto load = [source](const Progress&) {
      const Model& snapshot = *source.model;
      Array stored = source.computed ? *source.computed : decodeConstant(snapshot, snapshot[source.tensor]);
      require(
          hasNumbers(stored.type()) || stored.type() == ElementType::String || stored.type() == ElementType::Resource,
          "elements of the type {} cannot be shown", stored.type());
      return std::make_shared<const ShownValues>(snapshot, source.tensor, std::move(stored), source.wantsReal);
    };
    loading_ = workbench().jobs().run(
        "Decoding the tensor", load, [this](ShownValuesPtr values) { showValues(std::move(values)); },
        [this](const QString& cause) { showMessage(cause.isEmpty() ? "Cancelled." : "It cannot be read: " + cause); });
  }

  void documentReplaced() override {
    target_.reset();
    wantedElement_.reset();
    followsSelection_ = true;
    source_ = {};
    loading_ = {};
    if (view_) showMessage({});
  }

 private:
  /// What the values on show, or on their way, are made from.
  struct Source {
    ModelPtr model;
    TensorRef tensor;
    ArrayPtr computed;
    bool wantsReal = true;
    bool operator==(const Source&) const = default;
  };

  // Put off until the dock first shows, which most launches never come to.
  void build() {
    name_ = plainLabel();
    name_->setObjectName("inspected");
    name_->setFont(bolded({}));
    name_->setMinimumWidth(40);
    facts_ = mutedLabel();
    facts_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    form_ = new QComboBox;
    form_->setObjectName("valueForm");
    form_->addItems({"Real values", "Stored values"});
    save_ = toolButton(themedIcon("export"), "Save…");
    save_->setToolTip("Save the whole tensor as .npy or CSV");
    save_->setAutoRaise(true);
    message_ = mutedLabel();
    message_->setObjectName("inspectorMessage");
    message_->setAlignment(Qt::AlignCenter);
    message_->setWordWrap(true);
    view_ = new TensorView(workbench().jobs());
    auto* content = new QWidget;
    QBoxLayout* top = layRow(nullptr, {name_, {facts_, 1}, form_, save_}, 8, {8, 0, 6, 2});
    top->addStrut(form_->sizeHint().height());
    layColumn(content, {top, {message_, 1}, {view_, 1}}, 0);
    layout()->addWidget(content);
    showMessage({});

    connect(form_, &QComboBox::currentIndexChanged, this, &DocumentPanel::invalidate);
    connect(save_, &QToolButton::clicked, this, &InspectorPanel::save);
    connect(&view_->grid(), &QWidget::customContextMenuRequested, this, &InspectorPanel::showElementMenu);
    connect(&view_->grid().cells(), &GridModel::edited, this, [this](int64_t index, const QString& text) {
      const ElementEditor* editor = editorFor(index);
      if (!editor) return;
      // The cell's editor must close before a box can explain a refusal.
      QTimer::singleShot(0, document(), [this, editor, owner = document(), element = elementAt(index), text] {
        attempt(this, "The element was not changed.", [&] { editor->commit(*owner, element, text); });
      });
    });
  }

  void followSelection() {
    // An operator's choice of tensor changes as a run passes it.
    const EntityRef selected = document()->selected();
    if (followsSelection_)
      if (const std::optional<TensorRef> tensor = tensorToInspect(*document(), selected)) target_ = tensor;
  }

  void showValues(ShownValuesPtr values) {
    if (!values->note().isEmpty()) facts_->setText(facts_->text() + "; shown as stored, since " + values->note());
    form_->setVisible(values->isQuantized());
    save_->show();
    message_->hide();
    view_->show();
    view_->setValues(std::move(values));
    view_->grid().cells().setEditable(editorFor(0) != nullptr);
    if (wantedElement_) view_->goToElement(*std::exchange(wantedElement_, {}));
  }

  void showMessage(const QString& message) {
    view_->setValues(nullptr);
    for (QWidget* widget : std::initializer_list<QWidget*>{view_, form_, save_}) widget->hide();
    message_->setText(message);
    message_->show();
  }

  InspectedElement elementAt(int64_t index) const {
    return {source_.tensor, index, source_.computed != nullptr, view_->values()->isReal()};
  }

  const ElementEditor* editorFor(int64_t index) const {
    if (!document() || !view_->values() || source_.model != document()->model()) return nullptr;
    for (const ElementEditor& editor : workbench().hooks().elementEditors)
      if (editor.accepts(*document(), elementAt(index))) return &editor;
    return nullptr;
  }

  void showElementMenu(QPoint position) {
    ValueGrid& grid = view_->grid();
    const QModelIndex cell = grid.indexAt(position);
    if (!cell.isValid()) return;
    attempt(this, "The command failed.", [&] {
      QMenu menu(this);
      menu.addAction(themedIcon("copy"), "Copy",
                     [&] { attempt(this, "Nothing was copied.", [&] { grid.copySelection(); }); });
      if (cell.flags().testFlag(Qt::ItemIsEditable))
        menu.addAction(themedIcon("edit"), "Change", [&] { grid.edit(grid.currentIndex()); });
      menu.addSeparator();
      for (const auto& contribute : workbench().hooks().elementMenus)
        contribute(menu, *document(), elementAt(grid.cells().element(cell)));
      menu.exec(grid.viewport()->mapToGlobal(position));
    });
  }

  void save() {
    const ShownValuesPtr values = view_->values();
    if (!values) return;
    const QString path = askWhereToWrite(this, "Save the Tensor", tensorTitle(*source_.model, source_.tensor),
                                         {{"NumPy array", "npy"}, {"CSV", "csv"}});
    if (path.isEmpty() || !document()) return;
    attempt(this, "The tensor was not saved.", [&] {
      const InputFiles inputs = inputFilesOf(*document());
      if (Jobs::wait(this, "Saving the tensor", [&](const Progress& progress) { saveTensor(path, *values, progress); }))
        workbench().showStatus("Saved " + path);
    });
  }

  std::optional<TensorRef> target_;
  std::optional<int64_t> wantedElement_;
  bool followsSelection_ = true;
  Source source_;
  Job loading_;
  QLabel* name_ = nullptr;
  QLabel* facts_ = nullptr;
  QComboBox* form_ = nullptr;
  QToolButton* save_ = nullptr;
  QLabel* message_ = nullptr;
  TensorView* view_ = nullptr;
};

}  // namespace

void installInspector(Workbench& workbench) {
  auto* panel = new InspectorPanel(workbench);
  workbench.addDock("inspector", "Inspector", panel, Qt::BottomDockWidgetArea);
  workbench.menu(MenuId::View).addSeparator();
  QAction* inspect =
      workbench.addDocumentCommand(MenuId::View, {"Inspect &Values", QKeySequence("Ctrl+I"), "histogram"},
                                   [&workbench, panel](Document&) { workbench.showDock(panel); });

  workbench.hooks().contextMenus.emplace_back([inspect](QMenu& menu, Document& document, const EntityRef& entity) {
    if (tensorToInspect(document, entity)) menu.addAction(inspect);
  });
}

}  // namespace flatlens
