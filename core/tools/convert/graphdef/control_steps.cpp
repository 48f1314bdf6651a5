#include "core/tools/convert/graphdef/draft.h"
#include "core/tools/convert/graphdef/node.h"

namespace flatlens::lowering {
namespace {

class LoopBuilder {
 public:
  LoopBuilder(Draft& draft, Values initial)
      : draft_(draft), region_(draft.region()), name_(draft.name()), initial_(std::move(initial)) {
    for (const Value* value : initial_) forms_.push_back(value->form.withoutElements());
  }

  Values build(const Tracer& traceCondition, const Tracer& traceBody) {
    Body body = trace(traceBody, "body");
    while (widenFor(body.results)) body = trace(traceBody, "body");
    Body condition = trace(traceCondition, "cond");
    require(condition.results.size() == 1 && !condition.results[0]->blankLength, "its condition must give one value");
    draft_.moveTo(condition.region, condition.name);
    condition.results[0] = draft_.cast(condition.results[0], ElementType::Bool);
    draft_.moveTo(region_, name_);

    int stage = 0;
    for (const Values* values : {&initial_, &body.results, &condition.results})
      for (const Value* value : *values) stage = std::max(stage, value->stage);
    Step* loop = draft_.newStep({.type = "WHILE", .inputs = initial_, .bodies = {condition, body}});
    Values results = initial_;
    for (size_t i = 0; i < results.size(); ++i) {
      if (results[i]->blankLength) continue;
      results[i] = loop->outputs.emplace_back(draft_.newValue(forms_[i]));
      results[i]->step = loop;
      results[i]->stage = stage;
    }
    // A list that stays blank needs no carrying.
    for (Values* carried :
         {&loop->inputs, &loop->bodies[0].parameters, &loop->bodies[1].parameters, &loop->bodies[1].results})
      std::erase_if(*carried, [](const Value* value) { return value->blankLength != nullptr; });
    return results;
  }

 private:
  Body trace(const Tracer& tracer, std::string_view role) {
    Body body{fmt::format("{}/{}", name_, role), draft_.newRegion(region_)};
    draft_.moveTo(body.region, body.name);
    for (size_t i = 0; i < initial_.size(); ++i)
      body.parameters.push_back(initial_[i]->blankLength ? initial_[i]
                                                         : draft_.newValue(forms_[i], fmt::format("variable_{}", i)));
    body.results = tracer(body.region, body.name, body.parameters);
    draft_.moveTo(region_, name_);
    return body;
  }

  /// Whether a round can leave what its parameters did not allow for.
  bool widenFor(const Values& results) {
    require(results.size() == initial_.size(), "its body takes {} values but gives {}", initial_.size(),
            results.size());
    bool widened = false;
    for (size_t i = 0; i < results.size(); ++i) {
      const Value& result = *results[i];
      if (result.blankLength) {
        require(&result == initial_[i], "its body replaces a list with a blank one");
      } else if (initial_[i]->blankLength) {
        initial_[i] = zeroedList(draft_, *initial_[i], result.form);
        forms_[i] = initial_[i]->form.withoutElements();
        widened = true;
      } else if (result.element() != forms_[i].element || !forms_[i].covers(result.form)) {
        forms_[i] = forms_[i].either(result.form);
        widened = true;
      }
    }
    return widened;
  }

  Draft& draft_;
  const Region* region_;
  std::string name_;
  Values initial_;
  std::vector<Form> forms_;
};

}  // namespace

Step* newChoice(Draft& draft, Value* predicate, const Region* whenTrue, const Region* whenFalse) {
  return draft.newStep({.type = "IF",
                        .inputs = {draft.cast(predicate, ElementType::Bool)},
                        .bodies = {{draft.name() + "/then", whenTrue}, {draft.name() + "/else", whenFalse}}});
}

int stageOfChoice(const Value& predicate, const Value& whenTrue, const Value& whenFalse) {
  return std::max({predicate.stage, whenTrue.stage, whenFalse.stage}) + 1;
}

Value* addChoiceResult(Draft& draft, Step& choice, Value* whenTrue, Value* whenFalse) {
  require(!whenTrue->blankLength && !whenFalse->blankLength, "a branch gives a list that nothing was written to");
  Value* result = draft.newValue(whenTrue->form.either(whenFalse->form));
  result->step = &choice;
  result->stage = stageOfChoice(*choice.inputs[0], *whenTrue, *whenFalse);
  choice.bodies[0].results.push_back(whenTrue);
  choice.bodies[1].results.push_back(whenFalse);
  return choice.outputs.emplace_back(result);
}

Values newLoop(Draft& draft, Values initial, const Tracer& condition, const Tracer& body) {
  return LoopBuilder(draft, std::move(initial)).build(condition, body);
}

}  // namespace flatlens::lowering
