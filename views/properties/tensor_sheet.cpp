#include <QPushButton>

#include "core/analysis/tensor_statistics.h"
#include "core/base/text.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/model/connections.h"
#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "views/document/entity_text.h"
#include "views/document/plain_text.h"
#include "views/properties/entity_sheets.h"
#include "views/theme/icons.h"

namespace flatlens {
namespace {

template <typename Number>
QString listText(const std::vector<Number>& numbers) {
  constexpr size_t mostListed = 6;
  if (numbers.size() > 1 && std::ranges::count(numbers, numbers.front()) == std::ssize(numbers))
    return toQt(fmt::format("all {}", numbers.front()));
  const auto first = std::span(numbers).first(std::min(numbers.size(), mostListed));
  return toQt(fmt::format("{}{}", fmt::join(first, ", "), first.size() < numbers.size() ? ", …" : ""));
}

void addQuantization(PropertySheet& sheet, TensorRef ref) {
  const Tensor& tensor = sheet.model()[ref];
  const Quantization& quantization = tensor.quantization;
  sheet.beginSection("Quantization");
  sheet.addText("Real value", toQt(quantizationFormula(quantization)));
  sheet.addText("Scale", listText(quantization.scales));
  sheet.addText("Zero point", listText(quantization.zeroPoints));
  if (quantization.scales.size() == 1 && isInteger(tensor.type) && storedBits(tensor.type) <= 16) {
    const IntegerRange range = integerRange(tensor.type);

    sheet.addText("Can hold",
                  shortNumber(quantization.real(range.min)) + " to " + shortNumber(quantization.real(range.max)));
  }
  sheet.addText("Noted min", listText(quantization.rest.reals("min")));
  sheet.addText("Noted max", listText(quantization.rest.reals("max")));
  for (const TensorId id : quantizationTensors(tensor)) sheet.addTensorLink("Uses", {ref.subgraph, id});
}

void addStorage(PropertySheet& sheet, const Tensor& tensor) {
  const Model& model = sheet.model();
  sheet.beginSection("Storage");
  sheet.addText("No data", toQt(missingWeightsReason(model, tensor)));
  if (!model.isConstant(tensor)) return;
  if (const Buffer& buffer = model.buffers[tensor.buffer]; buffer.external || buffer.outside)
    sheet.addText("Place", buffer.external ? "in another file" : "after the flatbuffer");
  sheet.addText("Size", toQt(byteSizeText(model.storedData(tensor).size())));
  int64_t others = -1;
  for (const SubgraphId subgraph : model.subgraphs.ids()) {
    const EntityTable<Tensor>& tensors = model.subgraphs[subgraph].tensors;
    for (const TensorId id : tensors.ids()) others += tensors[id].buffer == tensor.buffer;
  }
  sheet.addText("Buffer", QString::number(tensor.buffer.value) +
                              (others > 0 ? ", shared with " + countText(others, "other tensor") : ""));
  if (!tensor.sparsity) return;
  QStringList formats;
  for (const Record& axis : tensor.sparsity.tables("dim_metadata")) formats.append(toQt(axis.enumName("format")));
  sheet.addText("Sparse axes", formats.join(", "));
  sheet.addText("Axis order", listText(tensor.sparsity.integers("traversal_order")));
  sheet.addText("Block map", listText(tensor.sparsity.integers("block_map")));
}

void addSummary(PropertySheet& sheet, TensorRef ref, const Array& value) {
  constexpr int64_t mostSummarised = 1 << 20;
  if (value.arrayType() != sheet.model()[ref].arrayType()) sheet.addText("Actual type", toQt(value.arrayType().text()));
  const RealValues real(sheet.model(), ref, value);
  sheet.addText(real.isQuantized() ? "Stored" : "Elements", firstElementsText(value, 12));
  if (value.size() > mostSummarised || !hasNumbers(value.type()) || value.size() == 0) return;
  const TensorStatistics statistics = tensorStatistics(real);
  if (value.size() == 1 && real.isQuantized()) sheet.addText("Real", shortNumber(statistics.min));
  if (value.size() > 1 && statistics.finite() > 0)
    sheet.addText(real.isQuantized() ? "Real range" : "Range",
                  shortNumber(statistics.min) + " to " + shortNumber(statistics.max));
  if (statistics.nans > 0) sheet.addText("NaN", groupedNumber(statistics.nans));
  if (statistics.infinities > 0) sheet.addText("Infinite", groupedNumber(statistics.infinities));
}

void addValue(PropertySheet& sheet, TensorRef ref) {
  Document& document = sheet.document();
  if (!document.computedValue(ref) && !sheet.model().isConstant(sheet.model()[ref])) return;
  sheet.beginSection("Value");
  sheet.addText("Unreadable", failureOf([&] {
                  if (const ArrayPtr value = quickValue(document, sheet.model(), ref)) addSummary(sheet, ref, *value);
                }));
  auto* inspect = new QPushButton(themedIcon("histogram"), "Inspect");
  inspect->setObjectName("inspect");
  QObject::connect(inspect, &QPushButton::clicked, &document, [&document, ref] { document.inspect(ref); });
  sheet.addRow({}, inspect);
}

void addUses(PropertySheet& sheet, TensorRef ref, bool writes) {
  struct Use {
    OperatorRef op;
    int position;
  };
  const Subgraph& subgraph = sheet.model().subgraphs[ref.subgraph];
  std::vector<Use> uses;
  for (const OperatorId id : subgraph.order) {
    const std::vector<TensorId>& operands = writes ? subgraph.operators[id].outputs : subgraph.operators[id].inputs;
    for (int i = 0; i < std::ssize(operands); ++i)
      if (operands[i] == ref.id) uses.push_back({{ref.subgraph, id}, i});
  }
  sheet.beginSection(writes ? "Written by" : "Read by");
  sheet.addMany(uses.size(), [&sheet, uses, writes](size_t i) {
    const auto [op, position] = uses[i];
    const OpSpec& spec = opSpec(sheet.model()[op].type());
    sheet.addLink(toQt(fmt::format("as “{}”", writes ? spec.outputRole(position) : spec.inputRole(position))), op,
                  operatorTitle(sheet.model(), op));
  });
}

}  // namespace

void fillTensorSheet(PropertySheet& sheet, TensorRef ref) {
  const Model& model = sheet.model();
  const Tensor& tensor = model[ref];
  const Subgraph& subgraph = model.subgraphs[ref.subgraph];
  const QString kind = tensorKindText(model, tensor, std::ranges::count(subgraph.inputs, ref.id) > 0,
                                      std::ranges::count(subgraph.outputs, ref.id) > 0);
  sheet.addHeader(ref, declaredTypeText(tensor), "Tensor " + toQt(referenceText(ref)) + ", " + kind);
  sheet.addField("Name", toQt(tensor.name), {"rename-tensor", referenceText(ref)});
  const bool dynamic = tensorShapeText(tensor).contains('?');
  if (dynamic) sheet.addText("By default", toQt(shapeText(tensor.shape)));
  sheet.addText("Bad shape", failureOf([&] { sheet.addText("Count", groupedNumber(elementCount(tensor.shape))); }));
  addValue(sheet, ref);
  addQuantization(sheet, ref);
  addUses(sheet, ref, true);
  addUses(sheet, ref, false);
  addStorage(sheet, tensor);
}

}  // namespace flatlens
