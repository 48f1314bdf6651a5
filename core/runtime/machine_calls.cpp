// The steps that enter and leave subgraphs. Each checks all it needs before it changes the stack.

#include "core/model/connections.h"
#include "core/ops/declared_op.h"
#include "core/runtime/machine.h"

namespace flatlens {
namespace {

double singleValue(const ArrayPtr& value, ElementType type, std::string_view role) {
  if (!value || value->type() != type || value->size() != 1)
    fail("its {} must be one {} but is {}", role, type, value ? value->arrayType().text() : "missing");
  return value->number(0);
}

}  // namespace

void Machine::enterCall(Frame& frame) {
  const Operator& op = (*model_)[operatorAt(frame)];
  const OpSpec& spec = *planOf(frame.subgraph).operators[frame.position].spec;
  checkArity(spec, op);
  requireKnownContent({*model_, operatorAt(frame)});
  require(spec.call != Call::OtherFile, "only flatlens run and the debugger follow it to the other file");
  require(op.options.is(spec.options), "it has no {} to name its subgraphs", spec.options);
  require(state_.frames.size() < limits::callDepth, "calls are nested more than {} deep; does a subgraph call itself?",
          limits::callDepth);
  std::vector<ArrayPtr> arguments = read(frame, op.inputs);
  if (spec.call == Call::Loop) return state_.frames.push_back(makeConditionFrame(op, std::move(arguments), 0));

  const std::vector<SubgraphCall> callees = calledSubgraphs(op);
  require(!callees.empty(), "it names no subgraph");
  size_t chosen = 0;
  if (spec.call == Call::Branch) {
    chosen = singleValue(arguments.front(), ElementType::Bool, "condition") != 0 ? 0 : 1;
    arguments.erase(arguments.begin());
  } else if (spec.call == Call::Case) {
    const double index = singleValue(arguments.front(), ElementType::Int32, "index");
    chosen = index >= 0 && index < callees.size() ? static_cast<size_t>(index) : callees.size() - 1;
    arguments.erase(arguments.begin());
  }
  const SubgraphId callee = callees[chosen].subgraph;
  if (spec.call == Call::Once && state_.initialized.contains(callee)) return finishOperator(frame, {});
  require(state_.callsInARow < limits::callsInARow, "stopped at the limit of {} calls with no loop round between them",
          limits::callsInARow);
  state_.frames.push_back(makeFrame(callee, arguments));
  ++state_.callsInARow;
}

Frame Machine::makeConditionFrame(const Operator& loop, std::vector<ArrayPtr> values, uint64_t iteration) const {
  Frame frame = makeFrame(SubgraphId(loop.options.integer("cond_subgraph_index")), values);
  frame.iteration = iteration;
  frame.isLoopCondition = true;
  frame.carried = std::move(values);
  return frame;
}

void Machine::leaveFrame() {
  std::vector<Frame>& frames = state_.frames;
  Frame& ended = frames.back();
  std::vector<ArrayPtr> results = read(ended, model_->subgraphs[ended.subgraph].outputs);
  std::optional<Frame> next;

  if (frames.size() == 1) {
    require(std::ranges::count(results, nullptr) == 0, "an output of the model names no tensor");
    state_.outputs = std::move(results);
  } else {
    Frame& caller = frames[frames.size() - 2];
    const Operator& op = (*model_)[operatorAt(caller)];
    const Call call = planOf(caller.subgraph).operators[caller.position].spec->call;
    if (call != Call::Loop) {
      finishOperator(caller, results);
      if (call == Call::Once) state_.initialized.insert(ended.subgraph);
    } else if (!ended.isLoopCondition) {
      next = makeConditionFrame(op, std::move(results), *ended.iteration + 1);
    } else if (singleValue(results.size() == 1 ? results[0] : nullptr, ElementType::Bool, "condition's result") == 0) {
      finishOperator(caller, ended.carried);
    } else {
      require(state_.loopRounds < options_.loopRoundLimit,
              "stopped at the limit of {} loop rounds; if the loop does end, raise it with --max-iterations",
              options_.loopRoundLimit);
      next = makeFrame(SubgraphId(op.options.integer("body_subgraph_index")), ended.carried);
      next->iteration = ended.iteration;
      ++state_.loopRounds;
      state_.callsInARow = 0;
    }
  }

  if (options_.keepAllValues || !options_.kept.empty())
    state_.lastCalls[ended.subgraph] = std::make_shared<const std::vector<ArrayPtr>>(std::move(ended.values));
  frames.pop_back();
  if (next) frames.push_back(std::move(*next));
}

}  // namespace flatlens
