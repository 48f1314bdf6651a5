#pragma once

#include <QHash>
#include <QWidget>

#include "core/model/model.h"

class QLineEdit;
class QTreeWidget;

namespace flatlens {

/// The inputs or the outputs of a conversion: a list that can be ticked, and a field that adds any node to it.
class EndList : public QWidget {
  Q_OBJECT

 public:
  enum class Side : uint8_t { Inputs, Outputs };

  /// Begins with the graph's own ends. The graph must outlive it.
  EndList(const Subgraph& graph, Side side, QWidget* parent);

  /// Ticks the row of that name, adding one if need be.
  void add(const QString& name);
  /// Of the ticked rows, and of a name that is typed but not yet added.
  std::vector<std::string> names() const;
  /// Those that were changed, as "NAME=1,32,32,1".
  std::vector<std::string> shapes() const;

 private:
  void addTyped();

  const Subgraph& graph_;
  Side side_;
  QHash<QString, TensorId> tensors_;
  QTreeWidget* rows_;
  QLineEdit* field_;
};

}  // namespace flatlens
