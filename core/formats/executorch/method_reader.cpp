#include "core/formats/executorch/method_reader.h"

#include <set>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/executorch/kernel_calls.h"
#include "core/formats/executorch/xnnpack_reader.h"
#include "core/ops/executorch/entries.h"

namespace flatlens::et {
namespace {

class MethodReader {
 public:
  MethodReader(ProgramBuilder& builder, const Record& method)
      : builder_(builder), method_(method), name_(method.text("name")) {}

  void read() {
    ValueScope scope(builder_, method_, name_);
    scope.graph.rest = Record("executorch.Plan").setBytes("memory_sizes", method_.bytes("memory_sizes"));
    Signature signature{name_, scope.id};
    for (const int64_t input : method_.integers("inputs"))
      if (!scope.value(input).is("executorch.Null") && !scope.value(input).is("executorch.Text"))
        addPort(scope.graph.inputs, signature.inputs, "input", readInput(scope, input));
    for (const Record& chain : method_.tables("chains")) {
      instructions_ = chain.tables("instructions");
      readRange(scope, 0, instructions_.size(), 0);
    }
    for (const int64_t output : method_.integers("outputs"))
      if (const TensorId tensor = scope.read(output)) addPort(scope.graph.outputs, signature.outputs, "output", tensor);
    builder_.model.signatures.push_back(std::move(signature));
  }

 private:
  static void addPort(std::vector<TensorId>& ports, std::vector<SignatureEntry>& entries, const char* noun,
                      TensorId tensor) {
    entries.push_back({fmt::format("{}_{}", noun, ports.size()), tensor});
    ports.push_back(tensor);
  }

  /// The file states only the largest sizes, and not which of them can shrink.
  static TensorId readInput(ValueScope& scope, int64_t index) {
    const TensorId id = scope.write(index);
    if (Tensor& tensor = scope.graph.tensors.edit(id);
        scope.value(index).is("executorch.Tensor") && scope.value(index).flag("dynamism"))
      for (const int32_t size : tensor.shape) tensor.shapeSignature.push_back(size > 1 ? -1 : size);
    return id;
  }

  const Record& instruction(size_t position) const { return instructions_[position].table("content"); }

  void readRange(ValueScope& scope, size_t position, size_t end, int depth) {
    require(depth <= limits::graphNesting, "its branches are nested more than {} deep", limits::graphNesting);
    while (position < end) {
      const Record& step = instruction(position++);
      if (step.is("executorch.KernelCall")) {
        const Record& kernel = itemAt(method_.tables("kernels"), step.integer("kernel"), "kernel");
        builder_.append(scope.id, readKernelCall(builder_, scope, kernel, step.integers("arguments")));
      } else if (step.is("executorch.DelegateCall")) {
        readDelegateCall(scope, step.integer("delegate"), step.integers("arguments"));
      } else if (step.is("executorch.Move")) {
        builder_.append(scope.id, {.code = builder_.code(moveType),
                                   .inputs = {scope.read(step.integer("source"))},
                                   .outputs = {scope.write(step.integer("target"))},
                                   .customOptions = argumentMap([](auto&) {})});
      } else if (step.is("executorch.JumpUnless")) {
        position = readJump(scope, step, position, end, depth);
      } else {
        require(step.is("executorch.Free"), "an instruction is of a kind newer than flatlens, or damaged");
      }
    }
  }

  /// A branch is: a jump past its first side, that side, a jump past the second, and the second. Each side ends by
  /// moving its results into the same values. Gives the position to go on from.
  size_t readJump(ValueScope& scope, const Record& jump, size_t next, size_t end, int depth) {
    const TensorId condition = scope.read(jump.integer("condition"));
    const auto second = static_cast<size_t>(jump.integer("destination"));
    if (second > next && second <= end && instruction(second - 1).is("executorch.JumpUnless")) {
      const int64_t never = instruction(second - 1).integer("condition");
      const auto last = static_cast<size_t>(instruction(second - 1).integer("destination"));
      if (last >= second && last <= end && scope.value(never).is("executorch.Bool") && !scope.isComputed(never) &&
          !scope.value(never).flag("number")) {
        readBranch(scope, condition, {{{next, second - 1}, {second, last}}}, depth);
        return last;
      }
    }
    builder_.append(
        scope.id, {.code = builder_.code(jumpType), .inputs = {condition}, .customOptions = argumentMap([&](auto& map) {
                                                                             map.Int("destination",
                                                                                     jump.integer("destination"));
                                                                           })});
    return next;
  }

  void readBranch(ValueScope& scope, TensorId condition, const std::array<std::pair<size_t, size_t>, 2>& ranges,
                  int depth) {
    const std::string stem = fmt::format("{}/cond_{}/", name_, branches_++);
    std::array sides{ValueScope(builder_, method_, stem + "true", &scope),
                     ValueScope(builder_, method_, stem + "false", &scope)};
    std::set<int64_t> results;
    for (size_t position = ranges[0].second;
         position > ranges[0].first && instruction(position - 1).is("executorch.Move"); --position)
      results.insert(instruction(position - 1).integer("target"));
    for (const size_t i : {0, 1}) {
      // Both sides take the same inputs.
      for (const TensorId taken : i == 0 ? std::vector<TensorId>() : sides[0].captured) sides[1].capture(taken);
      readRange(sides[i], ranges[i].first, ranges[i].second, depth + 1);
      for (const int64_t result : results) sides[i].graph.outputs.push_back(sides[i].read(result));
    }
    while (sides[0].captured.size() < sides[1].captured.size())
      sides[0].capture(sides[1].captured[sides[0].captured.size()]);
    Operator op{.code = builder_.code(branchType),
                .inputs = {condition},
                .options = Record("IfOptions")
                               .setInteger("then_subgraph_index", sides[0].id.value)
                               .setInteger("else_subgraph_index", sides[1].id.value)};
    std::ranges::copy(sides[0].captured, std::back_inserter(op.inputs));
    for (const int64_t result : results) op.outputs.push_back(scope.write(result));
    builder_.append(scope.id, std::move(op));
  }

  static Bytes describeDelegate(const Record& delegate, const Bytes& data) {
    return argumentMap([&](flexbuffers::Builder& map) {
      map.UInt("bytes", data.size());
      map.Vector("compile_specs", [&] {
        for (const Record& spec : delegate.tables("compile_specs"))
          map.String(fmt::format("{}={}", printable(spec.text("key")), printable(spec.text("value"))));
      });
    });
  }

  void readDelegateCall(ValueScope& scope, int64_t index, const std::vector<int64_t>& arguments) {
    const Record& delegate = itemAt(method_.tables("delegates"), index, "delegate");
    const Bytes data = builder_.file.dataOfDelegate(delegate);
    Operator op{.code = builder_.code(delegateType(delegate.text("backend"))),
                .customOptions = describeDelegate(delegate, data)};
    std::vector<int64_t> inputs, outputs;
    if (opSpec(op).callsSubgraphs()) {
      if (!graphs_.contains(index))
        graphs_[index] = readXnnpackGraph(builder_, data, fmt::format("{}/xnnpack_{}", name_, index));
      const DelegatedGraph& graph = graphs_[index];
      op.options = Record("CallOptions").setInteger("subgraph", graph.subgraph.value);
      for (const int64_t position : graph.inputs)
        inputs.push_back(itemAt(arguments, position, "the delegate's argument"));
      for (const int64_t position : graph.outputs)
        outputs.push_back(itemAt(arguments, position, "the delegate's argument"));
    } else {
      // Only the delegate knows where its inputs end. Its results are the last tensors, which have no value yet.
      inputs = arguments;
      for (; !inputs.empty() && isFresh(scope, inputs.back()); inputs.pop_back())
        outputs.insert(outputs.begin(), inputs.back());
    }
    for (const int64_t input : inputs) op.inputs.push_back(scope.readStored(input));
    for (const int64_t output : outputs) op.outputs.push_back(scope.storedFor(output));
    builder_.append(scope.id, op);
    for (size_t i = 0; i < outputs.size(); ++i) scope.finishStored(outputs[i], op.outputs[i]);
  }

  static bool isFresh(const ValueScope& scope, int64_t index) {
    return scope.value(index).is("executorch.Tensor") && !scope.isComputed(index) && !scope.value(index).flag("data");
  }

  ProgramBuilder& builder_;
  const Record& method_;
  std::string name_;
  std::span<const Record> instructions_;
  std::map<int64_t, DelegatedGraph> graphs_;
  int branches_ = 0;
};

}  // namespace

void readMethod(ProgramBuilder& builder, const Record& method) {
  within(fmt::format("the method '{}'", printable(method.text("name"))), [&] { MethodReader(builder, method).read(); });
}

}  // namespace flatlens::et
