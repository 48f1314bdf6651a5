#include "core/model/connections.h"
#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "core/schema/field_text.h"
#include "views/document/entity_text.h"
#include "views/document/plain_text.h"
#include "views/properties/entity_sheets.h"

namespace flatlens {
namespace {

using Choices = QList<std::pair<QString, QString>>;

/// Runtimes read a missing table as all zeros, whatever the schema's defaults are.
Record effectiveOptions(const Operator& op) {
  const std::string_view table = opSpec(op.type()).options;
  if (op.options || table.empty()) return op.options;
  Record zeros(table);
  for (const Field& field : zeros.type()->fields)
    if (field.defaultBits != 0) zeros.setInteger(field.name, 0);
  return zeros;
}

Choices choicesOf(const Model& model, const Field& field) {
  constexpr size_t mostSubgraphsOffered = 500;
  Choices choices;
  if (field.enumType) {
    for (const EnumValue& value : field.enumType->values) choices.append({toQt(value.name), toQt(value.name)});
  } else if (field.referent == Referent::Subgraph && model.subgraphs.size() <= mostSubgraphsOffered) {
    for (const SubgraphId id : model.subgraphs.ids())
      choices.append({QString::number(id.value) + ": " + subgraphTitle(model, id), QString::number(id.value)});
  }
  return choices;
}

void addOption(PropertySheet& sheet, OperatorRef ref, const Record& options, const Field& field) {
  if (field.obsolete && !options.stored(field)) return;
  if (field.kind == FieldKind::ScalarList && field.scalar == ScalarType::UInt8 && !field.enumType) return;
  const QString label = toQt(field.name);
  const QString text = toQt(fieldText(options, field));
  const PropertySheet::EditStart edit{"set-option", referenceText(ref), field.name};
  if (field.kind == FieldKind::Scalar) {
    if (const Choices choices = choicesOf(sheet.model(), field); !choices.isEmpty())
      return sheet.addChoice(label, text, choices, edit);
    if (field.scalar == ScalarType::Bool) return sheet.addFlag(label, options.flag(field.name), edit);
  }
  if (field.kind == FieldKind::Scalar || field.kind == FieldKind::String || field.kind == FieldKind::ScalarList)
    sheet.addField(label, text, edit);
  else
    sheet.addText(label, text);
}

void addOptions(PropertySheet& sheet, OperatorRef ref) {
  const Operator& op = sheet.model()[ref];
  if (const Record options = effectiveOptions(op)) {
    sheet.beginSection("Options");
    for (const Field& field : options.type()->fields) addOption(sheet, ref, options, field);
    // A list of bytes, such as a composite's attributes, is a FlexBuffer of its own.
    for (const Field& field : options.type()->fields) {
      if (field.kind != FieldKind::ScalarList || field.scalar != ScalarType::UInt8 || field.enumType) continue;
      sheet.beginSection(toQt(field.name));
      addFlexRows(sheet, options.bytes(field.name));
    }
  }
  sheet.beginSection(toQt(sheet.model().dialect().customOptionsTitle));
  addFlexRows(sheet, op.customOptions, {"set-option", referenceText(ref)});
}

void addOperands(PropertySheet& sheet, OperatorRef ref) {
  const Operator& op = sheet.model()[ref];
  const OpSpec& spec = opSpec(op.type());
  sheet.beginSection("Inputs");
  sheet.addMany(op.inputs.size(), [&sheet, &op, &spec, ref](size_t i) {
    sheet.addTensorLink(toQt(spec.inputRole(static_cast<int>(i))), {ref.subgraph, op.inputs[i]});
  });
  sheet.beginSection("Outputs");
  sheet.addMany(op.outputs.size(), [&sheet, &op, &spec, ref](size_t i) {
    sheet.addTensorLink(toQt(spec.outputRole(static_cast<int>(i))), {ref.subgraph, op.outputs[i]});
  });
  sheet.beginSection("Intermediates");
  sheet.addMany(op.intermediates.size(), [&sheet, &op, ref](size_t i) {
    sheet.addTensorLink(QString::number(i), {ref.subgraph, op.intermediates[i]});
  });
}

}  // namespace

void fillOperatorSheet(PropertySheet& sheet, OperatorRef ref) {
  const Model& model = sheet.model();
  const Operator& op = model[ref];
  sheet.addHeader(ref, displayText(op.type()),
                  QString("Operator %1, version %2").arg(toQt(referenceText(ref))).arg(op.code->version));
  sheet.addText({}, toQt(opSpec(op.type()).help));
  if (const auto time = sheet.document().runTimes().find(ref); time != sheet.document().runTimes().end())
    sheet.addText("Run time", durationText(time->second));

  const std::vector<SubgraphCall> calls = calledSubgraphs(op);
  sheet.beginSection("Calls");
  sheet.addMany(calls.size(), [&sheet, &model, calls, ref](size_t i) {
    const SubgraphId callee = calls[i].subgraph;
    const Subgraph* subgraph = model.subgraphs.find(callee);
    sheet.addLink(toQt(calls[i].role), callee, subgraphTitle(model, callee),
                  {subgraph ? countText(std::ssize(subgraph->order), "operator") : "It does not exist."},
                  [&sheet, ref, callee] { sheet.document().followCall(ref, callee); });
  });
  addOptions(sheet, ref);
  addOperands(sheet, ref);
}

}  // namespace flatlens
