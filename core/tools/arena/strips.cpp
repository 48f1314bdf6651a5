#include "core/tools/arena/strips.h"

#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/layers/layer.h"

namespace flatlens {
namespace {

bool isOneImage(const Tensor& tensor) {
  return tensor.shape.size() == 4 && tensor.shape[0] == 1 && !tensor.isVariable && !isDynamicAxis(tensor, 1);
}

std::optional<RowReach> windowReach(const DeclaredOp& op, int64_t filter) {
  const bool isSame = op.op.options.enumName("padding") == "SAME";
  return RowReach{{0},
                  slideWindow(op.input(0).shape[1], filter, op.option("stride_h"),
                              std::max<int64_t>(op.option("dilation_h_factor"), 1), isSame),
                  isSame};
}

std::optional<RowReach> pointReach(const DeclaredOp& op) {
  const int32_t height = op.output().shape[1];
  RowReach reach{.window = {.input = height, .output = height}};
  for (size_t i = 0; i < op.op.inputs.size(); ++i) {
    const Shape& shape = op.input(i).shape;
    if (shape.size() < 3 || shape[shape.size() - 3] == 1) continue;
    if (op.isConstant(i) || !isOneImage(op.input(i))) return std::nullopt;
    reach.inputs.push_back(i);
  }
  return reach.inputs.empty() ? std::nullopt : std::optional(reach);
}

Rows hullOf(Rows a, Rows b) { return a.count() == 0 ? b : Rows{std::min(a.first, b.first), std::max(a.end, b.end)}; }

std::optional<Strip> planStrip(const Subgraph& graph, std::span<const std::optional<RowReach>> rules,
                               const StripRun& run, Rows result) {
  const auto operatorAt = [&](size_t position) -> const Operator& { return graph.operators[graph.order[position]]; };
  Strip strip{result, std::vector<StripStep>(run.last - run.first + 1)};
  std::map<TensorId, Rows> needed{{operatorAt(run.last).outputs[0], result}}, computed;
  for (size_t position = run.last + 1; position-- > run.first;) {
    const Rows wanted = needed[operatorAt(position).outputs[0]];
    const std::optional<Rows> input = wanted.count() > 0 ? rules[position]->inputFor(wanted) : std::nullopt;
    if (!input) return std::nullopt;
    strip.steps[position - run.first] = {*input, wanted};
    for (const size_t i : rules[position]->inputs)
      needed[operatorAt(position).inputs[i]] = hullOf(needed[operatorAt(position).inputs[i]], *input);
  }
  for (size_t position = run.first; position <= run.last; ++position) {
    const RowReach& rule = *rules[position];
    const Operator& op = operatorAt(position);
    StripStep& step = strip.steps[position - run.first];
    const Rows whole = computed[op.inputs[rule.inputs[0]]];
    const bool takesWhole = !run.slicesEagerly && whole.count() > 0 && !rule.isPad && rule.outputOf(whole) &&
                            std::ranges::all_of(rule.inputs, [&](size_t i) { return computed[op.inputs[i]] == whole; });
    if (takesWhole) step.input = whole;
    if (!rule.isPad) step.output = *rule.outputOf(step.input);
    computed[op.outputs[0]] = step.output;
  }
  return strip;
}

}  // namespace

std::optional<Rows> RowReach::outputOf(Rows input) const {
  if (!hasSamePadding && input.count() < window.span()) return std::nullopt;
  const WindowAxis part = slideWindow(input.count(), window.filter, window.stride, window.dilation, hasSamePadding);
  const int32_t shift = input.first - part.padding + window.padding;
  if (shift % window.stride != 0 || shift < 0 || shift / window.stride + part.output > window.output)
    return std::nullopt;
  return Rows{shift / window.stride, shift / window.stride + part.output};
}

std::optional<Rows> RowReach::inputFor(Rows output) const {
  const Rows least{
      static_cast<int32_t>(std::max<int64_t>(window.origin(output.first), 0)),
      static_cast<int32_t>(std::min<int64_t>(window.origin(output.end - 1) + window.span(), window.input))};
  if (least.count() <= 0) return std::nullopt;
  if (isPad) return least;
  for (int32_t extra = 0; extra <= 2 * window.stride; ++extra)
    for (int32_t above = 0; above <= extra; ++above) {
      const Rows tried{least.first - above, least.end + extra - above};
      const std::optional<Rows> gives = tried.first >= 0 && tried.end <= window.input ? outputOf(tried) : std::nullopt;
      if (gives && gives->first <= output.first && gives->end >= output.end) return tried;
    }
  return std::nullopt;
}

std::optional<RowReach> rowRuleOf(const DeclaredOp& op) {
  const OpSpec& spec = opSpec(op.op);
  if (op.op.outputs.size() != 1 || !isOneImage(op.output()) || spec.hasEffects ||
      op.output().quantization.isPerChannel())
    return std::nullopt;
  if (const auto* form = spec.formAs<ElementwiseForm>()) return form->alignsFirstAxes ? std::nullopt : pointReach(op);
  if (spec.has(Trait::Joins)) return (op.option("axis") + 4) % 4 > 1 ? pointReach(op) : std::nullopt;
  if (!isOneImage(op.input(0)) || op.isConstant(0) || (!spec.has(Trait::Pads) && !op.op.options.is(spec.options)))
    return std::nullopt;
  if (const std::vector<int32_t> amounts = op.numbers(1); spec.has(Trait::Pads) && amounts.size() == 8)
    return RowReach{
        {0}, {.input = op.input(0).shape[1], .padding = amounts[2], .output = op.output().shape[1]}, false, true};
  if (spec.category == Category::Pool) return windowReach(op, op.option("filter_height"));
  // A layer that quantizes its input as it runs would choose another scale for each strip.
  const auto* layer = spec.formAs<LayerForm>();
  if (!layer || !layer->convolution || layer->operands.input != 0 || op.rank(1) != 4 ||
      isFloat(op.input(0).type) != isFloat(op.input(1).type))
    return std::nullopt;
  return windowReach(op, op.input(1).shape[1]);
}

std::vector<Strip> planStrips(const Subgraph& graph, std::span<const std::optional<RowReach>> rules,
                              const StripRun& run) {
  const int32_t height = rules[run.last]->window.output;
  std::vector<Strip> strips;
  for (int i = 0; i < run.strips; ++i) {
    // Rounding up makes the last strips the smallest, when most of the result is alive already.
    const auto edge = [&](int64_t index) {
      const int shift = index > 0 && index <= std::ssize(run.shifts) ? run.shifts[index - 1] : 0;
      return static_cast<int32_t>((index * height + run.strips - 1) / run.strips + shift * std::max(height / 32, 1));
    };
    if (edge(i) >= edge(i + 1)) return {};
    std::optional<Strip> strip = planStrip(graph, rules, run, {edge(i), edge(i + 1)});
    if (!strip) return {};
    strips.push_back(std::move(*strip));
  }
  return strips;
}

void writeStrips(GraphWriter& writer, std::span<const std::optional<RowReach>> rules, const StripRun& run) {
  constexpr size_t mostJoinedByMicro = 10;
  const TensorId result = writer.graph.operators[writer.graph.order[run.last]].outputs[0];
  std::vector<TensorId> pieces;
  for (const Strip& strip : planStrips(writer.graph, rules, run)) {
    std::map<TensorId, std::pair<TensorId, int32_t>> parts;
    const auto rowsOf = [&](TensorId tensor, Rows rows) {
      const auto [part, first] = parts.contains(tensor) ? parts[tensor] : std::pair(tensor, 0);
      return writer.sliced(part, 1, rows.first - first, rows.count());
    };
    for (size_t position = run.first; position <= run.last; ++position) {
      const RowReach& rule = *rules[position];
      const auto [input, output] = strip.steps[position - run.first];
      Operator op = writer.graph.operators[writer.graph.order[position]];
      if (rule.isPad) {
        std::vector<int32_t> amounts = DeclaredOp(writer.model, writer.graph, op).numbers(1);
        amounts[2] = input.first + rule.window.padding - output.first;
        amounts[3] = output.count() - input.count() - amounts[2];
        op.inputs[1] = writer.integers(amounts, Shape{4, 2});
      }
      for (const size_t i : rule.inputs) op.inputs[i] = rowsOf(op.inputs[i], input);
      const TensorId part = writer.like(op.outputs[0], {});
      writer.graph.tensors.edit(part).shape[1] = output.count();
      parts[std::exchange(op.outputs[0], part)] = {part, output.first};
      writer.append(std::move(op));
    }
    pieces.push_back(rowsOf(result, strip.result));
  }
  writer.joined(pieces, 1, result, mostJoinedByMicro);
}

}  // namespace flatlens
