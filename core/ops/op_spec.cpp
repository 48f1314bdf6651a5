#include "core/ops/op_spec.h"

#include "core/base/text.h"
#include "core/ops/not_run.h"

namespace flatlens {
namespace {

std::string roleAt(const Roles& roles, int index, std::string_view noun) {
  const int last = static_cast<int>(roles.size()) - 1;
  if (roles.isOpen() && index >= last) return fmt::format("{} {}", roles.back().name, index - last);
  return index < 0 || index > last ? fmt::format("{} {}", noun, index) : std::string(roles[index].name);
}

void checkOperands(const Roles& roles, const std::vector<TensorId>& operands, std::string_view noun) {
  if (!roles.isOpen() && operands.size() > roles.size())
    fail("it has {} but takes at most {}", counted(operands.size(), noun), roles.size());
  for (size_t i = 0; i < roles.size(); ++i)
    require(roles[i].count != Role::Count::One || (i < operands.size() && operands[i]), "its {} ({} {}) is missing",
            roles[i].name, noun, i);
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

int Roles::find(std::string_view name) const {
  const auto found = std::ranges::find(*this, name, &Role::name);
  return found == end() ? -1 : static_cast<int>(found - begin());
}

std::string OpSpec::inputRole(int index) const { return roleAt(inputs, index, "input"); }

std::string OpSpec::outputRole(int index) const { return roleAt(outputs, index, "output"); }

std::string_view whyNotRun(const OperatorCode& code) {
  if (const NotRun* own = opSpec(code.type).formAs<NotRun>()) return own->reason;
  const std::string_view custom = code.custom;
  if (custom == "edgetpu-custom-op") return "it is a program compiled for an Edge TPU, and only that chip can run it";
  if (custom == "ethos-u") return "it is a program compiled for an Ethos-U NPU, and only that chip can run it";
  if (custom == "DISPATCH_OP") return "it is a program compiled for an NPU, and only that chip can run it";
  if (code.type.starts_with("delegate::")) return "it is compiled for that delegate, and only the delegate can run it";
  if (custom.starts_with("Flex")) return "it is a TensorFlow operator that flatlens has no kernel for";
  if (code.type.starts_with("CUSTOM:")) return "it is a custom operator, whose code is not in the model";
  if (code.type.starts_with("UNKNOWN:")) return "its operator code is newer than flatlens, or damaged";
  return "flatlens has no kernel for it";
}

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

TensorId beforeDecoding(const Subgraph& subgraph, TensorId tensor) {
  for (auto id = subgraph.order.rbegin(); id != subgraph.order.rend(); ++id) {
    const Operator& op = subgraph.operators[*id];
    if (op.outputs.size() != 1 || op.outputs[0] != tensor) continue;
    if (op.inputs.empty() || !(opSpec(op).has(Trait::Dequantizes) || opSpec(op).has(Trait::Densifies))) break;
    tensor = op.inputs[0];
  }
  return tensor;
}

}  // namespace flatlens
