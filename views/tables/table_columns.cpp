#include "core/base/text.h"
#include "core/model/name_groups.h"
#include "core/model/operator_facts.h"
#include "core/ops/op_spec.h"
#include "views/document/entity_text.h"
#include "views/document/plain_text.h"
#include "views/tables/entity_table_model.h"

namespace flatlens {
namespace {

using Source = const TableSource&;
using Row = const EntityRef&;

const Operator& operatorOf(Source source, Row row) { return (*source.model)[std::get<OperatorRef>(row)]; }
const Tensor& tensorOf(Source source, Row row) { return (*source.model)[std::get<TensorRef>(row)]; }

/// A negative number stands for an empty cell.
TableColumn numberColumn(const QString& title, int characters, double (*number)(Source, Row),
                         QString (*format)(double)) {
  const auto text = [number, format](Source source, Row row) {
    const double value = number(source, row);
    return value < 0 ? QString() : format(value);
  };
  return {title, characters, text, number};
}

QString asIndex(double number) { return QString::number(static_cast<int64_t>(number)); }
QString asCount(double number) { return groupedNumber(static_cast<int64_t>(number)); }
QString asBytes(double number) { return toQt(byteSizeText(static_cast<uint64_t>(number))); }

TableColumn subgraphColumn() {
  return {"Subgraph", 16, [](Source source, Row row) { return subgraphTitle(*source.model, owningSubgraph(row)); }};
}

QString typesOf(Source source, Row row, const std::vector<TensorId>& operands, bool withConstants) {
  constexpr int mostListed = 4;
  QStringList types;
  for (const TensorId id : operands) {
    const Tensor* tensor = source.model->find(TensorRef{owningSubgraph(row), id});
    if (!tensor || (!withConstants && source.model->isConstant(*tensor))) continue;
    if (types.size() == mostListed) return types.join(", ") + ", …";
    types.append(declaredTypeText(*tensor));
  }
  return types.join(", ");
}

double constantBytes(Source source, Row row) {
  const auto bytes = static_cast<double>(weightBytesOf(*source.model, std::get<OperatorRef>(row)));
  return bytes > 0 ? bytes : -1;
}

double runTimeOf(Source source, Row row) {
  const auto time = source.runTimes.find(std::get<OperatorRef>(row));
  return time == source.runTimes.end() ? -1 : time->second;
}

double elementsOf(Source source, Row row) {
  double count = 1;
  for (const int32_t size : tensorOf(source, row).shape) count *= size < 0 ? NAN : size;
  return count < 1e18 ? count : -1;
}

double bytesOf(Source source, Row row) {
  const Tensor& tensor = tensorOf(source, row);
  if (source.model->isConstant(tensor)) return source.model->storedData(tensor).size();
  const double count = elementsOf(source, row);
  return count < 0 || storedBits(tensor.type) == 0 ? -1 : std::ceil(count * storedBits(tensor.type) / 8);
}

std::vector<TableColumn> operatorColumns() {
  return {
      subgraphColumn(),
      numberColumn(
          "#", 6, [](Source, Row row) -> double { return std::get<OperatorRef>(row).id.value; }, asIndex),
      {"Type", 24, [](Source source, Row row) { return displayText(operatorOf(source, row).type()); }},
      {"Category", 12,
       [](Source source, Row row) { return toQt(categoryName(opSpec(operatorOf(source, row).type()).category)); }},
      {"Inputs", 22,
       [](Source source, Row row) { return typesOf(source, row, operatorOf(source, row).inputs, false); }},
      {"Outputs", 22,
       [](Source source, Row row) { return typesOf(source, row, operatorOf(source, row).outputs, true); }},
      numberColumn("Weights", 10, constantBytes, asBytes),
      numberColumn("Time", 9, runTimeOf, durationText),
      {"Name", 40,
       [](Source source, Row row) {
         return displayText(operatorName(source.model->subgraphs[owningSubgraph(row)], operatorOf(source, row)));
       }},
  };
}

std::vector<TableColumn> tensorColumns() {
  return {
      subgraphColumn(),
      numberColumn(
          "#", 6, [](Source, Row row) -> double { return std::get<TensorRef>(row).id.value; }, asIndex),
      {"Name", 40, [](Source source, Row row) { return displayText(tensorOf(source, row).name); }},
      {"Type", 12, [](Source source, Row row) { return toQt(typeName(tensorOf(source, row).type)); }},
      {"Shape", 16, [](Source source, Row row) { return tensorShapeText(tensorOf(source, row)); }},
      {"Kind", 13,
       [](Source source, Row row) {
         const TensorRef ref = std::get<TensorRef>(row);
         return tensorKindText(*source.model, tensorOf(source, row), source.inputs.contains(ref),
                               source.outputs.contains(ref));
       }},
      numberColumn("Elements", 11, elementsOf, asCount),
      numberColumn("Size", 10, bytesOf, asBytes),
      {"Quantization", 30,
       [](Source source, Row row) { return toQt(quantizationFormula(tensorOf(source, row).quantization)); }},
  };
}

}  // namespace

const std::vector<TableColumn>& tableColumns(TableKind kind) {
  static const std::vector<TableColumn> operators = operatorColumns();
  static const std::vector<TableColumn> tensors = tensorColumns();
  return kind == TableKind::Operators ? operators : tensors;
}

}  // namespace flatlens
