#include "core/edit/edit.h"

#include "core/base/text.h"
#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "core/schema/field_text.h"

namespace flatlens {
namespace {

using Arguments = std::span<const std::string>;

void setDescription(Model& model, Arguments arguments) { model.description = arguments[0]; }

void renameTensor(Model& model, Arguments arguments) {
  model.edit(resolveTensor(model, arguments[0])).name = arguments[1];
}

/// Runtimes read a missing table as all zeros, so a new one must not bring in the schema's defaults.
Record zeroOptions(std::string_view table) {
  Record options(table);
  for (const Field& field : options.type()->fields)
    if (field.defaultBits != 0) options.setInteger(field.name, 0);
  return options;
}

void setOption(Model& model, Arguments arguments) {
  const OperatorRef ref = resolveOperator(model, arguments[0]);
  Operator& op = model.edit(ref);
  const std::string_view table = opSpec(op.type()).options;
  if (!op.options && !table.empty()) op.options = zeroOptions(table);
  require(op.options && !op.options.type()->fields.empty(), "{} has no options", describe(model, ref));
  const Field* field = op.options.type()->find(arguments[1]);
  if (!field) {
    std::vector<std::string_view> names;
    for (const Field& known : op.options.type()->fields) names.push_back(known.name);
    fail("{} has no option '{}'; it has {}", describe(model, ref), printable(arguments[1]), fmt::join(names, ", "));
  }
  setFieldFromText(op.options, *field, arguments[2]);
}

const EditVerb& findVerb(std::string_view name) {
  std::vector<std::string_view> names;
  for (const EditVerb& verb : editVerbs()) {
    if (verb.name == name) return verb;
    names.push_back(verb.name);
  }
  fail("there is no such edit; there are {}", fmt::join(names, ", "));
}

}  // namespace

const std::vector<EditVerb>& editVerbs() {
  static const std::vector<EditVerb> verbs{
      {"set-description", "TEXT", "Replaces the model's description.", setDescription},
      {"rename-tensor", "TENSOR NAME", "Renames a tensor.", renameTensor},
      {"set-option", "OP FIELD VALUE", "Changes one option of an operator.", setOption},
  };
  return verbs;
}

ModelPtr applyEdit(const Model& model, const Edit& edit) {
  require(!edit.words.empty(), "the edit is empty");
  return within(printable(edit.text()), [&] {
    const EditVerb& verb = findVerb(edit.words.front());
    const Arguments arguments = std::span(edit.words).subspan(1);
    require(arguments.size() == split(verb.arguments, ' ').size(), "expected {} {}", verb.name, verb.arguments);
    const auto edited = std::make_shared<Model>(model);
    verb.apply(*edited, arguments);
    return ModelPtr(edited);
  });
}

}  // namespace flatlens
