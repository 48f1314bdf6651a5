#include "core/ops/op_spec.h"

#include "core/base/text.h"

namespace flatlens {
namespace {

std::string roleAt(std::string_view roles, int index, std::string_view noun) {
  const std::vector<std::string_view> names = split(roles, ' ');
  const int last = static_cast<int>(names.size()) - 1;
  if (last >= 0 && index >= last && names[last].ends_with('*'))
    return fmt::format("{} {}", names[last].substr(0, names[last].size() - 1), index - last);
  if (index < 0 || index > last) return fmt::format("{} {}", noun, index);
  return std::string(names[index].substr(0, names[index].find('?')));
}

void checkOperands(std::string_view roles, const std::vector<TensorId>& operands, std::string_view noun) {
  const std::vector<std::string_view> names = split(roles, ' ');
  if (!roles.ends_with('*') && operands.size() > names.size())
    fail("it has {} but takes at most {}", counted(operands.size(), noun), names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const bool required = !names[i].ends_with('?') && !names[i].ends_with('*');
    require(!required || (i < operands.size() && operands[i]), "its {} ({} {}) is missing", names[i], noun, i);
  }
}

}  // namespace

std::string_view categoryName(Category category) {
  switch (category) {
    case Category::Layer: return "Layer";
    case Category::Recurrent: return "Recurrent";
    case Category::Activation: return "Activation";
    case Category::Normalization: return "Normalization";
    case Category::Pool: return "Pool";
    case Category::Math: return "Math";
    case Category::Reduce: return "Reduce";
    case Category::Shape: return "Shape";
    case Category::Lookup: return "Lookup";
    case Category::Quantization: return "Quantization";
    case Category::Control: return "Control";
    case Category::State: return "State";
    case Category::Custom: break;
  }
  return "Custom";
}

std::string OpSpec::inputRole(int index) const { return roleAt(inputs, index, "input"); }

std::string OpSpec::outputRole(int index) const { return roleAt(outputs, index, "output"); }

void checkArity(const OpSpec& spec, const Operator& op) {
  checkOperands(spec.inputs, op.inputs, "input");
  checkOperands(spec.outputs, op.outputs, "output");
}

OutputTypes inferOutputs(const OpContext& context) {
  checkArity(context.spec(), context.op());
  OutputTypes outputs = context.spec().rule(context);
  if (std::ssize(outputs) != context.outputCount())
    fail("it has {} but computes {}", counted(context.outputCount(), "output"), outputs.size());
  for (const ArrayType& output : outputs) elementCount(output.shape);
  return outputs;
}

}  // namespace flatlens
