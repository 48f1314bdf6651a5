#pragma once

#include <map>

#include "views/document/document_panel.h"
#include "views/navigation/call_graph.h"

class QTreeWidget;
class QTreeWidgetItem;

namespace flatlens {

/// Signatures and the subgraphs that nothing calls, with what each calls below it. A subgraph's own calls are listed
/// once, so recursion ends.
class CallsPanel : public DocumentPanel {
  Q_OBJECT

 public:
  explicit CallsPanel(Workbench& workbench);

 protected:
  void refresh() override;
  void documentReplaced() override;

 private:
  void build();
  void addRoot(const CallGraph& calls, const QString& title, const QString& note, SubgraphId subgraph);
  void goTo(const QTreeWidgetItem* item);

  QTreeWidget* tree_;
  ModelPtr shown_;
  std::map<const QTreeWidgetItem*, CallSite> targets_;
  std::map<SubgraphId, QTreeWidgetItem*> firstItems_;
};

void installCallTree(Workbench& workbench);

}  // namespace flatlens
