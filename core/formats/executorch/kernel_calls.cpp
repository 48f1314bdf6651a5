#include "core/formats/executorch/kernel_calls.h"

#include <bit>

#include "core/base/text.h"
#include "core/ops/executorch/entries.h"

namespace flatlens::et {
namespace {

using Kind = KernelForm::Kind;

class CallReader {
 public:
  CallReader(ValueScope& scope, Operator& op, flexbuffers::Builder& map) : scope_(scope), op_(op), map_(map) {}

  void readArgument(int64_t index) {
    const Record& value = scope_.value(index);
    if (value.is("executorch.RealList"))
      map_.Vector([&] {
        std::ranges::for_each(value.bytes("bits").toVector<double>(), [&](double number) { map_.Double(number); });
      });
    else if (value.is("executorch.BoolList"))
      map_.Vector(
          [&] { std::ranges::for_each(value.integers("numbers"), [&](int64_t number) { map_.Bool(number != 0); }); });
    else if (value && value.type()->find("values"))
      map_.Vector([&] { std::ranges::for_each(value.integers("values"), [&](int64_t member) { readItem(member); }); });
    else
      readItem(index);
  }

 private:
  void readItem(int64_t index) {
    if (index == -1) return map_.Null();
    const Record& value = scope_.value(index);
    if (value.is("executorch.Tensor") || scope_.isComputed(index)) {
      map_.String(inputMention(op_.inputs.size()));
      op_.inputs.push_back(scope_.read(index));
    } else if (value.is("executorch.Int")) {
      map_.Int(value.integer("number"));
    } else if (value.is("executorch.Bool")) {
      map_.Bool(value.flag("number"));
    } else if (value.is("executorch.Real")) {
      map_.Double(std::bit_cast<double>(value.integer("bits")));
    } else if (value.is("executorch.Text")) {
      map_.String(std::string(value.text("text")));
    } else {
      map_.Null();
    }
  }

  ValueScope& scope_;
  Operator& op_;
  flexbuffers::Builder& map_;
};

std::vector<KernelForm::Parameter> unnamedParameters(const ValueScope& scope, const std::vector<int64_t>& arguments) {
  std::vector<KernelForm::Parameter> parameters(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i)
    parameters[i] = {fmt::format("argument {}", i),
                     scope.value(arguments[i]).is("executorch.Tensor") ? Kind::Tensor : Kind::Other};
  return parameters;
}

}  // namespace

Operator readKernelCall(ProgramBuilder& builder, ValueScope& scope, const Record& kernel,
                        std::vector<int64_t> arguments) {
  const std::string_view overload = kernel.text("overload");
  Operator op{.code = builder.code(fmt::format("{}{}{}", kernel.text("name"), overload.empty() ? "" : ".", overload))};
  require(op.type().find("::") != std::string::npos && !arguments.empty(), "the call of {} is damaged",
          printable(op.type()));

  // The last argument is what it returns, and before that come the tensors for it to write into.
  const int64_t returned = arguments.back();
  const std::vector<int64_t> results = scope.members(returned);
  arguments.pop_back();
  const KernelForm* form = opSpec(op).formAs<KernelForm>();
  require(!form || form->parameters.size() <= arguments.size(), "{} has too few arguments", op.type());
  for (size_t i = 0; !form && i < results.size() && !arguments.empty(); ++i)
    if (arguments.back() == returned || std::ranges::count(results, arguments.back()) > 0) arguments.pop_back();
  const std::vector<KernelForm::Parameter> parameters = form ? form->parameters : unnamedParameters(scope, arguments);

  for (size_t i = 0; i < parameters.size(); ++i)
    if (parameters[i].kind == Kind::Tensor) op.inputs.push_back(scope.read(arguments[i]));
  op.customOptions = argumentMap([&](flexbuffers::Builder& map) {
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].kind == Kind::Tensor) continue;
      map.Key(parameters[i].name);
      CallReader(scope, op, map).readArgument(arguments[i]);
    }
  });
  const bool isInPlace = op.type().ends_with('_') && !arguments.empty();
  for (const int64_t result : isInPlace ? std::vector{arguments[0]} : results)
    op.outputs.push_back(isInPlace ? scope.rewrite(result) : scope.write(result));
  return op;
}

}  // namespace flatlens::et
