// Options and versions of operators.

#include "core/base/text.h"
#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "core/schema/field_text.h"
#include "core/targets/litert/versions.h"
#include "core/tools/edit/custom_options.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

/// Runtimes read a missing table as all zeros, so a new one must not bring in the schema's defaults.
Record zeroOptions(std::string_view table) {
  Record options(table);
  for (const Field& field : options.type()->fields)
    if (field.defaultBits != 0) options.setInteger(field.name, 0);
  return options;
}

const Field* optionField(const Operator& op, std::string_view name) {
  const TableType* table = op.options ? op.options.type() : findTableType(opSpec(op.type()).options);
  return table ? table->find(name) : nullptr;
}

void setOption(Editing& e) {
  const OperatorRef ref = e.op(0);
  const Field* field = optionField(e.model[ref], e.text(1));
  const bool namesSubgraph = field && field->referent == Referent::Subgraph && field->kind == FieldKind::Scalar;
  setOptionFromText(e, ref, e.text(1), namesSubgraph ? std::to_string(e.subgraph(2).value) : e.text(2));
}

void addOption(Editing& e) {
  const OperatorRef ref = e.op(0);
  Operator& op = e.model.edit(ref);
  require(!op.code->custom.empty(), "{} is not a custom operator", describe(e.model, ref));
  op.customOptions = withCustomOption(op.customOptions, e.text(1), e.text(2));
}

void setVersion(Editing& e) {
  Operator& op = e.model.edit(e.op(0));
  OperatorCode code = *op.code;
  const int highest = code.custom.empty() ? std::max(highestVersion(code.type), code.version) : INT32_MAX;
  const int64_t version = parseInteger(e.text(1));
  require(version >= 1 && version <= highest, "{} has the versions 1 to {}", printable(code.type), highest);
  code.version = static_cast<int32_t>(version);
  op.code = std::make_shared<const OperatorCode>(std::move(code));
}

}  // namespace

void setOptionFromText(Editing& editing, OperatorRef ref, const std::string& name, std::string_view text) {
  Operator& op = editing.model.edit(ref);
  const std::string_view table = opSpec(op.type()).options;
  if (!op.options && !table.empty()) op.options = zeroOptions(table);
  if (const Field* field = optionField(op, name)) return setFieldFromText(op.options, *field, text);

  std::vector<std::string> names;
  for (const CustomOption& option : editableCustomOptions(op.customOptions)) {
    if (option.name == name) {
      op.customOptions = withCustomOption(op.customOptions, name, text);
      return;
    }
    names.push_back(printable(option.name));
  }
  if (op.options)
    for (const Field& known : op.options.type()->fields) names.push_back(known.name);
  const std::string_view hint = op.code->custom.empty() ? "" : " (add-option adds one)";
  require(!names.empty(), "{} has no options{}", describe(editing.model, ref), hint);
  fail("{} has no option '{}'{}; it has {}", describe(editing.model, ref), printable(name), hint,
       fmt::join(names, ", "));
}

std::vector<EditVerb> optionVerbs() {
  return {
      {"set-option", "OP FIELD VALUE", "Changes one option of an operator, also of a custom one.", setOption},
      {"add-option", "OP FIELD VALUE", "Gives a custom operator an option that it does not have yet.", addOption},
      {"set-version", "OP VERSION", "Sets an operator's version.", setVersion},
  };
}

}  // namespace flatlens
