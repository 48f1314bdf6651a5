#pragma once

#include <map>
#include <set>

#include <QWidget>

#include "core/tools/diff/drawing.h"
#include "views/diff/comparison_state.h"
#include "views/graph/graph_view.h"

class QTabBar;

namespace flatlens {

/// A tab for each pair of subgraphs, drawn as one merged graph or side by side.
class GraphPane : public QWidget {
  Q_OBJECT

 public:
  explicit GraphPane(ComparisonState& state);

  void setSideBySide(bool sideBySide);
  void setUnchangedCollapsed(bool collapsed);
  bool isUnchangedCollapsed() const { return collapsed_; }
  /// Null for the operators' categories.
  void setErrorShown(ErrorStats TensorError::*error);
  /// Of the tab in front.
  Both<SubgraphId> subgraphs() const;

 protected:
  void changeEvent(QEvent* event) override;

 private:
  /// The merged graph uses that of B.
  struct Canvas {
    QWidget* frame = nullptr;
    QWidget* heading = nullptr;
    GraphView* view = nullptr;
    std::optional<DiffDrawing> drawing;
    bool awaitsLayout = false;  ///< the place where a new drawing opens must not move the other side
  };

  void addCanvas(Side side, class QSplitter& splitter);
  void titleTabs();
  void redraw();
  void mark();
  void showSelection();
  void revealSelection();
  void expand(Side side, const EntityRef& drawn);
  void showPair(Side side, SubgraphId subgraph);
  void follow(Side leader);
  std::optional<QPointF> offsetAt(Side leader, const EntityRef& drawn) const;

  ComparisonState& state_;
  std::vector<Both<SubgraphId>> pairs_;
  QTabBar* tabs_;
  Both<Canvas> canvases_;
  bool sideBySide_ = false;
  bool collapsed_ = false;
  ErrorStats TensorError::*errorShown_ = nullptr;
  std::map<int, std::set<Both<OperatorId>>> keptOpen_;  ///< by tab
  QPointF offset_;                                      ///< from a place in A's drawing to the like in B's
  bool following_ = false;
};

}  // namespace flatlens
