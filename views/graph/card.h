#pragma once

#include <span>
#include <string>
#include <vector>

#include <QSizeF>

#include "core/model/name_groups.h"
#include "core/ops/op_spec.h"
#include "views/graph/dataflow.h"

// What is written in a drawing. All text is ready to draw: on one line, and short enough.
namespace flatlens {

struct CardRow {
  enum class Kind : uint8_t { Operand, Fact, Link, Fault };

  Kind kind = Kind::Fact;
  std::string label;
  std::string value;
  int input = -1;  ///< for an operand
  TensorId tensor;
  SubgraphId callee;  ///< for a link
};

struct Card {
  static constexpr double headerHeight = 24;
  static constexpr double rowHeight = 16;
  static constexpr double rowsMargin = 4;
  static constexpr double footerHeight = 18;
  static constexpr double sideMargin = 9;

  std::string title;
  std::string corner;  ///< at the header's right end
  std::vector<CardRow> rows;
  std::string footer;
  std::vector<std::pair<Category, double>> mix;  ///< a group's operators, as shares

  QSizeF size() const;
  static double rowTop(size_t row) { return headerHeight + rowsMargin + rowHeight * static_cast<double>(row); }
};

Card operatorCard(const Dataflow& flow, OperatorId id);
/// `inputs` and `outputs` count the subgraph's own that the card hides.
Card groupCard(const Dataflow& flow, const NameGroup& group, std::span<const int> operators, int inputs, int outputs);

/// For the pill of an input or output.
std::string pillText(const Dataflow& flow, TensorId id);
/// The shape, after the type where that changes.
std::string edgeLabel(const Dataflow& flow, TensorId id);
/// "1×?×3", "scalar", or empty for an unknown rank.
std::string declaredShapeText(const Tensor& tensor);
/// "float32".
std::string lowerTypeName(ElementType type);

}  // namespace flatlens
