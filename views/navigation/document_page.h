#pragma once

#include <map>
#include <memory>

#include <QWidget>

#include "views/document/document.h"

class QStackedWidget;
class QTabBar;

namespace flatlens {

/// A document's page: one tab for each subgraph, whose view is made when the tab first comes to the front.
class DocumentPage : public QWidget {
  Q_OBJECT

 public:
  /// A tab bar is slow and useless past this. Further subgraphs get their tab when they are visited.
  static constexpr size_t tabsAtFirst = 64;

  explicit DocumentPage(std::unique_ptr<Document> document);
  ~DocumentPage() override;

  Document& document() const { return *document_; }
  /// Null for a model without subgraphs, and before `showCurrentSubgraph`.
  GraphView* currentView() const;
  /// Above the tabs.
  void addBanner(QWidget* banner);
  /// The host calls it once it listens for `viewCreated`.
  void showCurrentSubgraph();

 signals:
  void viewCreated(flatlens::GraphView* view);
  void currentViewChanged();

 private:
  void followModel();
  void updateTabs();
  GraphView* makeView(SubgraphId subgraph);
  void activate(const EntityRef& entity);

  std::unique_ptr<Document> document_;
  QTabBar* tabs_;
  QStackedWidget* stack_;
  std::vector<SubgraphId> tabbed_;
  std::map<SubgraphId, GraphView*> views_;
  bool showsSettledShapes_ = false;
};

}  // namespace flatlens
