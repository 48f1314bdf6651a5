#include <deque>
#include <map>

#include <QHeaderView>
#include <QTreeWidget>

#include "core/base/limits.h"
#include "views/document/document_panel.h"
#include "views/document/entity_text.h"
#include "views/document/plain_text.h"
#include "views/navigation/call_graph.h"
#include "views/navigation/navigation.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

/// Signatures and the subgraphs that nothing calls, with what each calls below it. A subgraph's own calls are listed
/// once, so recursion ends.
class CallsPanel : public DocumentPanel {
 public:
  explicit CallsPanel(Workbench& workbench) : DocumentPanel(workbench), tree_(new QTreeWidget) {
    tree_->setHeaderHidden(true);
    tree_->setUniformRowHeights(true);
    tree_->setFrameShape(QFrame::NoFrame);
    tree_->setTextElideMode(Qt::ElideMiddle);
    tree_->setIconSize({14, 14});
    layColumn(this, {tree_});
    refreshOn(&Document::currentSubgraphChanged);
    connect(tree_, &QTreeWidget::itemClicked, this, &CallsPanel::goTo);
    connect(tree_, &QTreeWidget::itemActivated, this, &CallsPanel::goTo);
  }

 protected:
  void refresh() override {
    if (!document()) return;
    if (shown_ != document()->model()) build();
    const SubgraphId current = document()->currentSubgraph();
    const auto chosen = targets_.find(tree_->currentItem());
    if (chosen != targets_.end() && chosen->second.callee == current) return;
    if (firstItems_.contains(current)) tree_->setCurrentItem(firstItems_[current]);
  }

  void documentReplaced() override {
    tree_->clear();
    targets_.clear();
    firstItems_.clear();
    shown_ = nullptr;
  }

 private:
  void build() {
    documentReplaced();
    shown_ = document()->model();
    const Model& model = *shown_;
    const CallGraph calls(model);
    for (const Signature& signature : model.signatures) {
      if (!model.subgraphs.find(signature.subgraph)) continue;
      addRoot(calls, displayText(signature.key), "Signature of " + subgraphTitle(model, signature.subgraph),
              signature.subgraph);
      tree_->topLevelItem(tree_->topLevelItemCount() - 1)->setIcon(0, themedIcon("signature", Tone::Accent));
    }
    // The second round takes subgraphs that only call each other.
    for (const bool anyLeft : {false, true})
      for (const SubgraphId id : model.subgraphs.ids())
        if (!firstItems_.contains(id) && (anyLeft || calls.callsOf(id).empty() || id == model.mainSubgraph()))
          addRoot(calls, subgraphTitle(model, id), QString("Subgraph %1").arg(id.value), id);
    tree_->expandAll();
  }

  void addRoot(const CallGraph& calls, const QString& title, const QString& note, SubgraphId subgraph) {
    const Model& model = *shown_;
    std::deque<std::pair<QTreeWidgetItem*, int>> waiting;
    const auto enlist = [&](QTreeWidgetItem* item, const CallSite& call, const QString& tip, int depth) {
      item->setIcon(0, entityIcon(call.callee));
      const QString size = countText(std::ssize(model.subgraphs[call.callee].order), "operator");
      item->setToolTip(0, plainToolTip(item->text(0) + '\n' + tip + '\n' + size));
      targets_[item] = call;
      if (depth <= limits::callDepth && firstItems_.emplace(call.callee, item).second)
        waiting.emplace_back(item, depth);
    };
    auto* root = new QTreeWidgetItem(QStringList(title));
    enlist(root, {{}, {}, subgraph}, note, 0);
    for (; !waiting.empty(); waiting.pop_front()) {
      const auto [parent, depth] = waiting.front();
      for (const CallSite& call : calls.callsFrom(targets_[parent].callee)) {
        const QString name = subgraphTitle(model, call.callee);
        const QString role = toQt(call.role);
        auto* item = new QTreeWidgetItem(parent, QStringList(name.contains(role) ? name : role + ": " + name));
        enlist(item, call, role + " of " + operatorTitle(model, call.caller), depth + 1);
      }
    }
    tree_->addTopLevelItem(root);
  }

  void goTo(const QTreeWidgetItem* item) {
    const CallSite call = targets_.at(item);
    if (call.caller.id)
      document()->followCall(call.caller, call.callee);
    else
      document()->reveal(call.callee);
  }

  QTreeWidget* tree_;
  ModelPtr shown_;
  std::map<const QTreeWidgetItem*, CallSite> targets_;
  std::map<SubgraphId, QTreeWidgetItem*> firstItems_;
};

}  // namespace

void installCallTree(Workbench& workbench) {
  workbench.addDock("calls", "Calls", new CallsPanel(workbench), Qt::LeftDockWidgetArea, true);
}

}  // namespace flatlens
