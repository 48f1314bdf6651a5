#include "views/graph/card.h"

#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/model/graph_nodes.h"
#include "core/model/real_values.h"
#include "core/model/references.h"
#include "views/graph/graph_text.h"

namespace flatlens {
namespace {

constexpr size_t mostOperandRows = 24;
constexpr size_t mostLinkRows = 16;
constexpr float widestTitle = 280;
constexpr float widestValue = 170;

/// A few integers or a single real number; empty for anything longer.
std::string smallValueText(const Dataflow& flow, TensorId id, const Tensor& tensor) {
  const bool isPlainInteger = !isFloat(tensor.type) && !tensor.quantization.isAffine();
  int64_t count = 1;
  for (const int32_t size : tensor.shape) {
    count *= size;
    if (count < 1 || count > (isPlainInteger ? 8 : 1)) return {};
  }
  try {
    const Array array = decodeConstant(flow.model(), tensor);
    std::string text;
    if (!isPlainInteger) return fmt::format("{:.4g}", RealValues(flow.model(), {flow.id(), id}, array)[0]);
    for (int64_t i = 0; i < count; ++i) text += (i > 0 ? ", " : "") + array.elementText(i);
    return tensor.shape.empty() ? text : "[" + text + "]";
  } catch (const Error&) {
    return {};  // The problems list names the damage; the card falls back on the shape.
  }
}

/// The type that the operator computes with, if it can be told.
std::optional<ElementType> activationType(const Dataflow& flow, const Operator& op) {
  for (const TensorId input : op.inputs)
    if (flow.travels(input)) return flow.subgraph().tensors[input].type;
  return std::nullopt;
}

/// The shape, and whatever is unusual about the tensor.
std::string summaryText(const Dataflow& flow, const Operator& op, TensorId id) {
  const Tensor& tensor = flow.subgraph().tensors[id];
  std::string text = declaredShapeText(tensor);
  const auto note = [&](std::string_view word) { text.append(text.empty() ? "" : " ").append(word); };
  const bool isBiasOrIndex = tensor.type == ElementType::Int32 || tensor.type == ElementType::Int64;
  if (text.empty() || (!isBiasOrIndex && tensor.type != activationType(flow, op)))
    note(lowerTypeName(tensor.type));
  else if (tensor.shape.size() == 1)  // A lone number would read as the value.
    note(tensor.shape[0] == 1 ? "value" : "values");
  if (tensor.sparsity) note("sparse");
  if (tensor.isVariable) note("variable");
  if (tensor.isVariable || flow.model().isConstant(tensor)) return text;
  if (flow.connections().producer(id))
    note("folded");
  else if (std::ranges::count(tensor.shape, 0) == 0)
    note("no data");
  return text;
}

CardRow operandRow(const Dataflow& flow, const Operator& op, const OpSpec& spec, int input) {
  CardRow row{
      .kind = CardRow::Kind::Operand, .label = spec.inputRole(input), .input = input, .tensor = op.inputs[input]};
  if (!flow.subgraph().tensors.find(row.tensor)) {
    row.kind = CardRow::Kind::Fault;
    row.value = fmt::format("no tensor {}", shownIndex(row.tensor));
    return row;
  }
  const TensorId storedId = flow.storedForm(row.tensor);
  const Tensor& stored = flow.subgraph().tensors[storedId];
  if (flow.model().isConstant(stored) && !stored.isVariable && !stored.sparsity)
    row.value = smallValueText(flow, storedId, stored);
  if (row.value.empty()) row.value = summaryText(flow, op, storedId);
  row.value = elidedToWidth(row.value, TextStyle::Body, widestValue);
  return row;
}

void addOptions(const Record& options, Card& card) {
  if (!options) return;
  const auto has = [&](std::string_view field) { return options.type()->find(field) != nullptr; };
  const auto add = [&](const char* label, std::string_view value) {
    card.rows.push_back({.label = label, .value = elidedToWidth(value, TextStyle::Body, widestValue)});
  };
  const auto addPair = [&](const char* label, std::string_view heightField, std::string_view widthField) {
    if (!has(heightField) || !has(widthField)) return;
    const int64_t height = options.integer(heightField), width = options.integer(widthField);
    if (height != 1 || width != 1) add(label, fmt::format("{}×{}", height, width));
  };
  addPair("window", "filter_height", "filter_width");
  addPair("stride", "stride_h", "stride_w");
  addPair("dilation", "dilation_h_factor", "dilation_w_factor");
  if (const Field* axis = options.type()->find("axis"); axis && axis->kind == FieldKind::Scalar)
    add("axis", std::to_string(options.integer("axis")));
  if (options.is("VarHandleOptions")) add("name", options.text("shared_name"));
  if (options.is("StableHLOCompositeOptions")) add("name", options.text("name"));
  if (has("fused_activation_function"))
    if (std::string activation = options.enumName("fused_activation_function"); activation != "NONE")
      card.footer = std::move(activation);
}

void addLinks(const Model& model, const Operator& op, Card& card) {
  const std::vector<SubgraphCall> calls = calledSubgraphs(op);
  for (const SubgraphCall& call : std::span(calls).first(std::min(calls.size(), mostLinkRows))) {
    const Subgraph* callee = model.subgraphs.find(call.subgraph);
    CardRow row{.kind = callee ? CardRow::Kind::Link : CardRow::Kind::Fault, .label = call.role};
    row.value = fmt::format("{}subgraph {}", callee ? "" : "no ", call.subgraph.value);
    if (callee) row.callee = call.subgraph;
    if (callee && !callee->name.empty()) row.value = elidedToWidth(callee->name, TextStyle::Body, widestValue);
    card.rows.push_back(std::move(row));
  }
  if (calls.size() > mostLinkRows) card.rows.push_back({.label = fmt::format("{} more", calls.size() - mostLinkRows)});
}

}  // namespace

QSizeF Card::size() const {
  const double leastWidth = mix.empty() ? 96 : 160;
  constexpr double step = 8, columnGap = 14, linkArrow = 10;
  double width = textWidth(title, TextStyle::Title);
  // Room for three digits keeps a card's size when its operator's index changes.
  width += 8 + std::max<double>(18, textWidth("0", TextStyle::Small) * static_cast<double>(corner.size()));
  for (const CardRow& row : rows)
    width = std::max(width, textWidth(row.label, TextStyle::Body) + columnGap + textWidth(row.value, TextStyle::Body) +
                                (row.callee ? linkArrow : 0));
  double height = rows.empty() ? headerHeight + (footer.empty() ? 2 : 0) : rowTop(rows.size()) + rowsMargin;
  if (!footer.empty()) height += footerHeight;
  if (!mix.empty()) height += 14;
  return {std::max(leastWidth, std::ceil((width + 2 * sideMargin) / step) * step), height};
}

Card operatorCard(const Dataflow& flow, OperatorId id) {
  const Operator& op = flow.subgraph().operators[id];
  const OpSpec& spec = opSpec(op.type());
  Card card{.title = elidedToWidth(op.type(), TextStyle::Title, widestTitle),
            .corner = op.code->builtin == drawnOnlyCode ? printable(op.code->custom) : std::to_string(id.value)};
  size_t operands = 0;
  for (int input = 0; input < std::ssize(op.inputs); ++input)
    if (op.inputs[input] && !flow.travels(op.inputs[input]) && ++operands <= mostOperandRows)
      card.rows.push_back(operandRow(flow, op, spec, input));
  if (operands > mostOperandRows) card.rows.push_back({.label = fmt::format("{} more", operands - mostOperandRows)});
  const auto isMissing = [&](TensorId output) { return output && !flow.subgraph().tensors.find(output); };
  if (const auto missing = std::ranges::find_if(op.outputs, isMissing); missing != op.outputs.end())
    card.rows.push_back({CardRow::Kind::Fault, "output", fmt::format("no tensor {}", missing->value)});
  // A Placeholder or a variable is nothing but its name.
  if (flow.model().dialect().hasSourceNodes && op.inputs.empty() && !op.outputs.empty())
    card.rows.push_back(
        {.label = "name", .value = elidedToWidth(nodeName(flow.subgraph(), op), TextStyle::Body, widestValue)});
  addOptions(op.options, card);
  addLinks(flow.model(), op, card);
  return card;
}

Card groupCard(const Dataflow& flow, const NameGroup& group, std::span<const int> operators, int inputs, int outputs) {
  Card card{.title = elidedToWidth(group.name, TextStyle::Title, widestTitle)};
  card.rows.push_back({.label = "operators", .value = std::to_string(operators.size())});
  if (inputs > 0) card.rows.push_back({.label = "model inputs", .value = std::to_string(inputs)});
  if (outputs > 0) card.rows.push_back({.label = "model outputs", .value = std::to_string(outputs)});
  std::map<Category, double> shares;
  for (const int op : operators)
    shares[opSpec(flow.subgraph().operators[OperatorId(op)].type()).category] +=
        1.0 / static_cast<double>(operators.size());
  card.mix.assign(shares.begin(), shares.end());
  return card;
}

std::string pillText(const Dataflow& flow, TensorId id) {
  const Tensor* tensor = flow.subgraph().tensors.find(id);
  if (!tensor || tensor->name.empty()) return fmt::format("{}tensor {}", tensor ? "" : "no ", shownIndex(id));
  return elidedToWidth(tensor->name, TextStyle::Body, 190);
}

std::string edgeLabel(const Dataflow& flow, TensorId id) {
  const Tensor& tensor = flow.subgraph().tensors[id];
  if (isControlTensor(tensor)) return "control";
  std::string label = declaredShapeText(tensor);
  if (tensor.type == unknownElementType) return label;
  const OperatorId producer = flow.connections().producer(id);
  const auto keepsType = [&](TensorId input) {
    return flow.travels(input) && flow.subgraph().tensors[input].type == tensor.type;
  };
  if (producer && std::ranges::any_of(flow.subgraph().operators[producer].inputs, keepsType)) return label;
  return lowerTypeName(tensor.type) + (label.empty() ? "" : " ") + label;
}

std::string declaredShapeText(const Tensor& tensor) {
  constexpr size_t mostAxes = 10;
  const Shape& shape = tensor.shapeSignature.size() == tensor.shape.size() ? tensor.shapeSignature : tensor.shape;
  if (shape.empty()) return tensor.hasRank ? "scalar" : "";
  std::string text;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis > 0) text += "×";
    if (axis == mostAxes) return text + "…";
    text += shape[axis] == -1 ? "?" : std::to_string(shape[axis]);
  }
  return text;
}

std::string lowerTypeName(ElementType type) {
  if (type == unknownElementType) return "unknown type";
  return QByteArray::fromStdString(typeName(type)).toLower().toStdString();
}

}  // namespace flatlens
