#pragma once

#include <deque>
#include <functional>
#include <map>

#include "core/tools/convert/graphdef/value.h"

namespace flatlens::lowering {

/// Makes and owns values, steps and regions. A step whose results are known becomes constants instead.
class Draft {
 public:
  /// Values are made in this region from now on, and named after this node.
  void moveTo(const Region* region, std::string name);
  const Region* region() const { return region_; }
  const std::string& name() const { return name_; }
  size_t valueCount() const { return values_.size(); }

  const Region* newRegion(const Region* parent, Value* predicate = nullptr);
  /// A value that nothing computes: a parameter, or an output that the caller gives its step.
  Value* newValue(Form form, std::string_view role = "value");
  Step* newStep(Step step) { return &steps_.emplace_back(std::move(step)); }

  Value* constant(Array array);
  Value* integers(const std::vector<int32_t>& list);
  Value* scalar(double number, ElementType type = ElementType::Int32);

  /// The output has the type of the first input unless one is given. Null options stand for the defaults.
  Value* emit(std::string_view type, Values inputs, Record options = {}, std::optional<ElementType> output = {});
  Values emitSeveral(std::string_view type, Values inputs, Record options, const std::vector<ElementType>& outputs);
  Values emitStep(Step step, const std::vector<ElementType>& outputs);
  /// Adds what a type of node guarantees about its output, where the trials could not tell.
  static Value* assume(Value* value, const Shape& shape);

  Value* cast(Value* value, ElementType type);
  /// As INT32, the only type that LiteRT takes for most sizes and axes.
  Value* indices(Value* value);
  Value* shapeOf(Value* value, ElementType type = ElementType::Int32);
  Value* reshape(Value* value, Value* shape);
  Value* transpose(Value* value, const std::vector<int32_t>& order);
  Value* concatenate(Values parts, int64_t axis = 0);
  /// The same elements as the output of a step, even for a constant.
  Value* copy(Value* value);

 private:
  Values addStep(Step step, std::vector<Form> forms);

  std::deque<Value> values_;
  std::deque<Step> steps_;
  std::deque<Region> regions_;
  const Region* region_ = nullptr;
  std::string name_;
  uint64_t foldedBytes_ = 0;
  /// An unrolled network multiplies by the same weights many times.
  std::map<std::pair<const Value*, std::vector<int32_t>>, Value*> transposedConstants_;
};

struct Evaluation {
  std::vector<Form> forms;
  std::vector<ArrayPtr> constants;  ///< empty unless the step can be replaced by its results
};

/// Finds out what a step gives, with its shape rule and, for constants, its kernel. Fails when it could never run.
Evaluation evaluateStep(const Step& step, const std::vector<ElementType>& outputs);

/// Moves per-channel constants into the weights and bias of the layer before them, which is how batch normalization
/// folds, and activations into the step before them. It leaves alone whatever has a second reader.
void fuseSteps(Draft& draft, const Body& graph);

/// A model with `graph` as its first subgraph, and one more for each branch, loop condition and loop body. These take
/// what they read of the regions around them as further inputs. No two tensors get the same name.
Model writeDraft(Draft& draft, Body graph, const std::vector<std::string>& outputNames, const Format* format);

// IF and WHILE steps. They are made where the draft is, and leave it there.

/// Converts a branch, a loop's condition or its body in a region, and gives its results. It may be called again.
using Tracer = std::function<Values(const Region* region, const std::string& name, const Values& parameters)>;

/// An IF without results yet.
Step* newChoice(Draft& draft, Value* predicate, const Region* whenTrue, const Region* whenFalse);
Value* addChoiceResult(Draft& draft, Step& choice, Value* whenTrue, Value* whenFalse);
int stageOfChoice(const Value& predicate, const Value& whenTrue, const Value& whenFalse);

/// Gives the values after the last round. The body is traced until the forms of its parameters hold for every round.
Values newLoop(Draft& draft, Values initial, const Tracer& condition, const Tracer& body);

}  // namespace flatlens::lowering
