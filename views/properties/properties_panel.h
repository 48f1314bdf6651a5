#pragma once

#include <QSet>

#include "views/document/document_panel.h"

class QScrollArea;

namespace flatlens {

class PropertySheet;

/// The sheet of whatever is selected.
class PropertiesPanel : public DocumentPanel {
  Q_OBJECT

 public:
  explicit PropertiesPanel(Workbench& workbench);

  QSize sizeHint() const override { return {fontMetrics().averageCharWidth() * 54, 400}; }

 protected:
  void refresh() override;
  void documentReplaced() override { dropSheet(); }

 private:
  void fill(PropertySheet& sheet, const EntityRef& entity);
  void dropSheet();
  bool isBeingTypedIn() const;

  QScrollArea* area_;
  QSet<QString> closedSections_;
  EntityRef shown_;
  bool applying_ = false;
};

void installProperties(Workbench& workbench);

}  // namespace flatlens
