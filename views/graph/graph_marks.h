#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include <QColor>
#include <QString>

#include "core/model/problem.h"

namespace flatlens {

enum class MarkSeverity : uint8_t { Warning, Error };

/// A wash of colour over a card, and a badge so that colour is not the only signal.
struct OperatorTint {
  QColor colour;
  QString symbol;  ///< one or two characters, such as "+"
};

/// What features draw over one subgraph. A folded operator's marks show on the card it is folded into, and a
/// collapsed group shows those of its operators. Setting marks never lays the graph out again.
struct GraphMarks {
  OperatorId current;        ///< where a run is paused
  std::vector<bool> hasRun;  ///< by operator id; when it is not empty, the operators that have yet to run fade
  std::set<OperatorId> breakpoints;
  std::map<OperatorId, MarkSeverity> operatorProblems;
  std::map<TensorId, MarkSeverity> tensorProblems;
  std::map<OperatorId, OperatorTint> tints;
  std::map<TensorId, OperatorTint> portTints;  ///< on the pills of inputs and outputs
  /// Asked while painting, for each edge whose label is in view, so it must be quick. Text that is not empty takes
  /// the label's place; it may have two lines.
  std::function<QString(TensorId)> edgeNote;
};

/// Of several problems in one place the first keeps it, and errors are listed first.
inline void markProblem(GraphMarks& marks, const Problem& problem) {
  const MarkSeverity severity = problem.severity == Severity::Error ? MarkSeverity::Error : MarkSeverity::Warning;
  if (const auto* op = std::get_if<OperatorRef>(&problem.where)) marks.operatorProblems.emplace(op->id, severity);
  if (const auto* tensor = std::get_if<TensorRef>(&problem.where)) marks.tensorProblems.emplace(tensor->id, severity);
}

}  // namespace flatlens
