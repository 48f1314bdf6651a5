#pragma once

#include "core/tools/debug/device_match.h"
#include "core/tools/debug/inspection.h"
#include "views/debug/session_panel.h"

class QLabel;
class QTreeWidget;
class QTreeWidgetItem;

namespace flatlens {

/// The answer to the last question about single elements: how one was computed, or where a device's differ.
/// A click on an element shows it in the inspector.
class FindingsPanel : public DocumentPanel {
  Q_OBJECT

 public:
  explicit FindingsPanel(Workbench& workbench);

  void explain(DebugSession& session, TensorRef tensor, int64_t element);
  /// `path` is an .npz or a folder.
  void match(DebugSession& session, const QString& path);

 private:
  void refresh() override {}
  void documentReplaced() override;
  void begin(const QString& heading, const QStringList& columns);
  void showExplanation(TensorRef tensor, int64_t element, const ExplainedElement& explained);
  void showMatch(const DeviceMatch& match, const std::vector<std::string>& ignored);

  QLabel* heading_;
  QTreeWidget* stages_;
  QTreeWidget* elements_;
  std::map<std::pair<const QTreeWidgetItem*, int>, std::pair<TensorRef, int64_t>> links_;
};

}  // namespace flatlens
