#include "views/document/entity_text.h"

#include "views/document/plain_text.h"
#include "views/theme/icons.h"

namespace flatlens {

QString operatorTitle(const Model& model, OperatorRef ref) {
  const Operator* op = model.find(ref);
  return (op ? displayText(op->type()) : "Missing operator") + " #" + QString::number(ref.id.value);
}

QString tensorTitle(const Model& model, TensorRef ref) {
  const Tensor* tensor = model.find(ref);
  if (tensor && !tensor->name.empty()) return displayText(tensor->name);
  return QString(tensor ? "Tensor %1" : "Missing tensor %1").arg(ref.id.value);
}

QIcon entityIcon(const EntityRef& entity) {
  static const QIcon byAlternative[] = {themedIcon("model", Tone::Muted), themedIcon("subgraph", Tone::Muted),
                                        themedIcon("operator", Tone::Muted), themedIcon("tensor", Tone::Muted)};
  return byAlternative[entity.index()];
}

QString tensorShapeText(const Tensor& tensor) {
  const Shape& shape = tensor.shape;
  if (shape.empty() && tensor.omitsShape && !tensor.hasRank) return {};
  if (tensor.shapeSignature.size() != shape.size()) return toQt(shapeText(shape));
  QStringList sizes;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    sizes.append(tensor.shapeSignature[axis] == -1 ? "?" : QString::number(shape[axis]));
  return '[' + sizes.join(',') + ']';
}

QString declaredTypeText(const Tensor& tensor) { return toQt(typeName(tensor.type)) + tensorShapeText(tensor); }

QString tensorKindText(const Model& model, const Tensor& tensor, bool isInput, bool isOutput) {
  QStringList kinds;
  if (isInput) kinds.append("input");
  if (isOutput) kinds.append("output");
  if (model.isConstant(tensor)) kinds.append(tensor.sparsity ? "sparse constant" : "constant");
  if (tensor.isVariable) kinds.append("variable");
  return kinds.isEmpty() ? "intermediate" : kinds.join(", ");
}

QString shortNumber(double number) {
  if (std::isnan(number)) return "NaN";
  const bool whole = std::abs(number) < 1e12 && number == std::floor(number);
  return toQt(whole ? fmt::format("{:.0f}", number) : fmt::format("{:.6g}", number));
}

QString durationText(double seconds) {
  if (seconds >= 0.9995) return QString::number(seconds, 'f', 2) + " s";
  if (seconds >= 0.9995e-3) return QString::number(seconds * 1e3, 'g', 3) + " ms";
  return QString::number(seconds * 1e6, 'g', 3) + " µs";
}

QString firstElementsText(const Array& array, int64_t most) {
  QStringList items;
  const bool rounds = isFloat(array.type());
  for (int64_t i = 0; i < std::min(array.size(), most); ++i)
    items.append(rounds ? shortNumber(array.number(i)) : displayText(array.elementText(i).substr(0, 60)));
  if (array.size() > most) items.append("…");
  return items.isEmpty() ? "no elements" : items.join(", ");
}

}  // namespace flatlens
