#include "views/properties/properties_panel.h"

#include <QApplication>
#include <QScrollArea>
#include <QScrollBar>
#include <QSet>

#include "views/document/document_panel.h"
#include "views/document/plain_text.h"
#include "views/properties/entity_sheets.h"
#include "views/properties/metadata_panel.h"
#include "views/properties/sheet_widgets.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

/// The sheet of whatever is selected.
class PropertiesPanel : public DocumentPanel {
 public:
  explicit PropertiesPanel(Workbench& workbench) : DocumentPanel(workbench), area_(new QScrollArea) {
    area_->setWidgetResizable(true);
    area_->setFrameShape(QFrame::NoFrame);
    area_->setBackgroundRole(QPalette::Base);
    area_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area_->setMinimumWidth(fontMetrics().averageCharWidth() * 40);
    layColumn(this, {area_});
    refreshOn(&Document::selectionChanged);
    refreshOn(&Document::saved);
    // A run must not take away what the user is typing.
    const auto refreshUnlessTyping = [this] {
      if (!isBeingTypedIn()) invalidate();
    };
    listenTo(&Document::valuesChanged, refreshUnlessTyping);
    listenTo(&Document::runTimesChanged, refreshUnlessTyping);
  }

  QSize sizeHint() const override { return {fontMetrics().averageCharWidth() * 54, 400}; }

 protected:
  void refresh() override {
    if (applying_) return;
    const QWidget* focused = QApplication::focusWidget();
    const QString focusedName = focused && isAncestorOf(focused) ? focused->objectName() : QString();
    const int scrolled = area_->verticalScrollBar()->value();
    if (focused && isAncestorOf(focused)) area_->setFocus();
    dropSheet();
    if (!document()) return;

    const EntityRef entity = document()->selected();
    auto* sheet = new PropertySheet(*document(), closedSections_);
    sheet->setBackgroundRole(QPalette::Base);
    const QString failure = failureOf([&] { fill(*sheet, entity); });
    sheet->beginSection("Damaged");
    sheet->addText({}, failure);
    connect(sheet, &PropertySheet::editRequested, document(), [this, owner = document()](const Edit& edit) {
      // The box that explains a refusal runs an event loop, in which the field that asked must stay alive.
      applying_ = true;
      owner->apply(edit);
      applying_ = false;
      invalidate();
    });
    connect(sheet, &PropertySheet::contentRequested, workbench().findChild<MetadataPanel*>(), &MetadataPanel::reveal);
    area_->setWidget(sheet);
    if (std::exchange(shown_, entity) != entity) return;
    QTimer::singleShot(0, sheet, [this, scrolled] { area_->verticalScrollBar()->setValue(scrolled); });
    if (auto* again = focusedName.isEmpty() ? nullptr : sheet->findChild<QWidget*>(focusedName)) again->setFocus();
  }

  void documentReplaced() override { dropSheet(); }

 private:
  void fill(PropertySheet& sheet, const EntityRef& entity) {
    if (const size_t count = document()->selection().size(); count > 1)
      sheet.addText({}, QString("The last of %1 selected.").arg(groupedNumber(static_cast<int64_t>(count))));
    if (const auto* op = std::get_if<OperatorRef>(&entity))
      fillOperatorSheet(sheet, *op);
    else if (const auto* tensor = std::get_if<TensorRef>(&entity))
      fillTensorSheet(sheet, *tensor);
    else if (const auto* subgraph = std::get_if<SubgraphId>(&entity))
      fillSubgraphSheet(sheet, *subgraph);
    else
      fillModelSheet(sheet, [&] { addSections(sheet, entity, true); });
    addSections(sheet, entity, false);
  }

  void addSections(PropertySheet& sheet, const EntityRef& entity, bool leading) {
    for (const PropertySection& section : workbench().hooks().propertySections) {
      if (section.leads != leading) continue;
      sheet.beginSection(section.title);
      if (QWidget* content = section.build(*document(), entity)) sheet.addRow({}, content);
    }
  }

  void dropSheet() {
    // Hiding it takes the focus away, which commits what was typed. One of its widgets may still be handling an event.
    if (QWidget* sheet = area_->widget()) sheet->hide();
    if (QWidget* sheet = area_->takeWidget()) sheet->deleteLater();
  }

  bool isBeingTypedIn() const {
    const auto* field = qobject_cast<TextField*>(QApplication::focusWidget());
    return field && isAncestorOf(field) && field->document()->isModified();
  }

  QScrollArea* area_;
  QSet<QString> closedSections_;
  EntityRef shown_;
  bool applying_ = false;
};

}  // namespace

void installProperties(Workbench& workbench) {
  auto* panel = new PropertiesPanel(workbench);
  workbench.addDock("properties", "Properties", panel, Qt::RightDockWidgetArea, true);
  workbench.addDock("metadata", "Metadata", new MetadataPanel(workbench), Qt::RightDockWidgetArea);
  workbench.addDocumentCommand(MenuId::Edit, {"Re&name", QKeySequence("F2"), "edit"}, [&workbench, panel](Document&) {
    workbench.showDock(panel);
    panel->refreshNow();
    auto* name = panel->findChild<TextField*>("Name");
    if (!name || name->isReadOnly()) return workbench.showStatus("Select a tensor or a subgraph to rename.");
    name->setFocus();
    name->selectAll();
  });
}

}  // namespace flatlens
