#pragma once

#include <functional>

#include "core/tools/convert/graphdef/draft.h"

// IF and WHILE steps. They are made where the draft is, and leave it there.
namespace flatlens::lowering {

/// Converts a branch, a loop's condition or its body in a region, and gives its results. It may be called again.
using Tracer = std::function<Values(const Region* region, const std::string& name, const Values& parameters)>;

/// An IF without results yet.
Step* newChoice(Draft& draft, Value* predicate, const Region* whenTrue, const Region* whenFalse);
Value* addChoiceResult(Draft& draft, Step& choice, Value* whenTrue, Value* whenFalse);
int stageOfChoice(const Value& predicate, const Value& whenTrue, const Value& whenFalse);

/// Gives the values after the last round. The body is traced until the forms of its parameters hold for every round.
Values newLoop(Draft& draft, Values initial, const Tracer& condition, const Tracer& body);

}  // namespace flatlens::lowering
