#pragma once

#include <QWidget>

#include "views/navigation/call_graph.h"

namespace flatlens {

/// The calls that lead to the current subgraph, each a button back to its operator. Hidden where there are none.
class Breadcrumbs : public QWidget {
  Q_OBJECT

 public:
  explicit Breadcrumbs(Document& document);

 private:
  void refresh();

  Document& document_;
  std::optional<CallGraph> calls_;
};

}  // namespace flatlens
