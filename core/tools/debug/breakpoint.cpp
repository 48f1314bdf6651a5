#include "core/tools/debug/breakpoint.h"

#include "core/base/text.h"
#include "core/model/references.h"
#include "core/tools/debug/inspection.h"

namespace flatlens {
namespace {

using Words = std::span<const std::string>;

constexpr std::string_view comparisons[] = {"<", "<=", ">", ">=", "==", "!="};

double measured(std::string_view measure, const TensorStatistics& statistics) {
  if (measure == "max") return statistics.max;
  if (measure == "min") return statistics.min;
  if (measure == "mean") return statistics.mean;
  if (measure == "absmax") return std::max(-statistics.min, statistics.max);
  if (measure == "zeros") return static_cast<double>(statistics.zeros) / static_cast<double>(statistics.count);
  return statistics.saturatedShare();
}

bool hasOperator(const Model& model, const std::function<bool(const Operator&)>& matches) {
  for (const SubgraphId id : model.subgraphs.ids())
    for (const OperatorId op : model.subgraphs[id].order)
      if (matches(model[OperatorRef{id, op}])) return true;
  return false;
}

Breakpoint parseWrite(const Model& model, Words words) {
  Breakpoint breakpoint{.kind = Breakpoint::Kind::VariableWrite};
  require(words.size() <= 1, "expected write [VARIABLE]");
  if (words.empty()) return breakpoint;
  if (hasOperator(model, [&](const Operator& op) {
        return op.options.is("VarHandleOptions") && op.options.text("shared_name") == words[0];
      })) {
    breakpoint.name = words[0];
    return breakpoint;
  }
  breakpoint.tensor = within("no resource variable has that name", [&] { return resolveTensor(model, words[0]); });
  require(model[breakpoint.tensor].isVariable, "{} is not a variable", describe(model, breakpoint.tensor));
  return breakpoint;
}

Breakpoint parseCondition(const Model& model, Words words) {
  require(words.size() >= 2, "expected when TENSOR MEASURE > NUMBER");
  Breakpoint breakpoint{.kind = Breakpoint::Kind::Condition, .tensor = resolveTensor(model, words[0])};
  require(hasNumbers(model[breakpoint.tensor].type), "{} holds no numbers", describe(model, breakpoint.tensor));
  const std::string test = fmt::format("{}", fmt::join(words.subspan(1), ""));
  const size_t comparisonStart = std::min(test.find_first_of("<>=!"), test.size());
  const size_t numberStart = std::min(test.find_first_not_of("<>=!", comparisonStart), test.size());
  TensorCondition& condition = breakpoint.condition;
  condition.measure = test.substr(0, comparisonStart);
  condition.comparison = test.substr(comparisonStart, numberStart - comparisonStart);
  require(std::ranges::count(conditionMeasures, condition.measure) == 1, "'{}' is not one of {}",
          printable(condition.measure), fmt::join(conditionMeasures, ", "));
  require(std::ranges::count(comparisons, condition.comparison) == 1, "expected one of {} after {}",
          fmt::join(comparisons, " "), condition.measure);
  const bool percent = test.ends_with('%');
  condition.threshold = parseReal(test.substr(numberStart, test.size() - numberStart - percent)) / (percent ? 100 : 1);
  return breakpoint;
}

Breakpoint parsePlace(const Model& model, Words words) {
  Breakpoint breakpoint;
  if (words[0].starts_with("op:")) {
    breakpoint.op = resolveOperator(model, words[0]);
  } else {
    require(hasOperator(model, [&](const Operator& op) { return op.type() == words[0]; }),
            "the model has no operator of type '{}'; expected {}", printable(words[0]), breakpointSyntax);
    breakpoint = {.kind = Breakpoint::Kind::OperatorType, .name = words[0]};
  }
  if (words.size() == 1) return breakpoint;
  require(words.size() == 3 && words[1] == "iteration", "expected {} [iteration N]", printable(words[0]));
  const int64_t iteration = parseInteger(words[2]);
  require(iteration >= 0, "iterations count from 0");
  breakpoint.iteration = iteration;
  return breakpoint;
}

}  // namespace

std::optional<double> TensorCondition::test(const Model& model, TensorRef tensor, const Array& value) const {
  if (value.size() == 0) return std::nullopt;
  const double found = measured(measure, statisticsWithInfinities(RealValues(model, tensor, value)));
  if (std::isnan(found) && comparison != "!=") return std::nullopt;
  // Tensors hold float32 at best, so "== 0.1" means the nearest one.
  const bool equal = static_cast<float>(found) == static_cast<float>(threshold);
  const bool holds = comparison == "!=" ? !equal
                     : equal            ? comparison.ends_with('=')
                                        : comparison.starts_with(found < threshold ? '<' : '>');
  return holds ? std::optional(found) : std::nullopt;
}

std::string Breakpoint::text() const {
  const std::string round = iteration ? fmt::format(" iteration {}", *iteration) : "";
  switch (kind) {
    case Kind::Operator: return referenceText(op) + round;
    case Kind::OperatorType: return printable(name) + round;
    case Kind::VariableWrite:
      return std::string(trimmed("write " + (tensor.id ? referenceText(tensor) : printable(name))));
    case Kind::Condition:
      return fmt::format("when {} {} {} {}", referenceText(tensor), condition.measure, condition.comparison,
                         condition.threshold);
    case Kind::NonFinite: break;
  }
  return "nan";
}

Breakpoint parseBreakpoint(const Model& model, Words words) {
  require(!words.empty(), "expected {}", breakpointSyntax);
  if (words.size() == 1 && words[0] == "nan") return {.kind = Breakpoint::Kind::NonFinite};
  if (words[0] == "write") return parseWrite(model, words.subspan(1));
  if (words[0] == "when") return parseCondition(model, words.subspan(1));
  return parsePlace(model, words);
}

}  // namespace flatlens
