#include "core/ops/families.h"

namespace flatlens {
namespace {

void requireHandle(const OpContext& c) {
  if (memoryType(c.type(0)) != ElementType::Int32 || elementCount(c.shape(0)) != 1)
    fail("its {} must be one RESOURCE but is {}", c.spec().inputRole(0), c.arrayType(0).text());
}

OutputTypes handleRule(const OpContext& c) {
  const Tensor& handle = c.declaredOutput(0);
  require(memoryType(handle.type) == ElementType::Int32, "its output must be a RESOURCE but is {}", handle.type);
  return {{handle.type, elementCount(handle.shape) == 1 ? handle.shape : Shape{1}}};
}

/// The shape is that of the last assignment, which the kernel gives; the declared one stands in before a run.
OutputTypes readVariableRule(const OpContext& c) {
  requireHandle(c);
  return {c.declaredOutput(0).arrayType()};
}

OutputTypes assignVariableRule(const OpContext& c) {
  requireHandle(c);
  return {};
}

OutputTypes tableFindRule(const OpContext& c) {
  requireHandle(c);
  require(elementCount(c.shape(2)) >= 1, "its default value is empty");
  return {{c.type(2), c.shape(1)}};
}

OutputTypes tableImportRule(const OpContext& c) {
  requireHandle(c);
  if (c.shape(1) != c.shape(2))
    fail("its keys {} and values {} differ in shape", shapeText(c.shape(1)), shapeText(c.shape(2)));
  return {};
}

OutputTypes tableSizeRule(const OpContext& c) {
  requireHandle(c);
  return {{ElementType::Int64, {1}}};
}

}  // namespace

std::vector<OpSpec> stateOps() {
  constexpr Category state = Category::State;
  return {
      {"VAR_HANDLE", state, "", "handle", "VarHandleOptions", handleRule,
       "Names a variable that all subgraphs share and that outlives an invocation.", true},
      {"READ_VARIABLE", state, "handle", "value", "ReadVariableOptions", readVariableRule,
       "Gives a variable's current value.", true},
      {"ASSIGN_VARIABLE", state, "handle value", "", "AssignVariableOptions", assignVariableRule,
       "Replaces a variable's value.", true},
      {"HASHTABLE", state, "", "handle", "HashtableOptions", handleRule,
       "Names a table from keys to values that all subgraphs share.", true},
      {"HASHTABLE_FIND", state, "handle keys default", "values", "HashtableFindOptions", tableFindRule,
       "Looks keys up in a table, with a default for those it lacks.", true},
      {"HASHTABLE_IMPORT", state, "handle keys values", "", "HashtableImportOptions", tableImportRule,
       "Fills a table; only the first import counts.", true},
      {"HASHTABLE_SIZE", state, "handle", "size", "HashtableSizeOptions", tableSizeRule,
       "Gives the number of keys in a table.", true},
  };
}

}  // namespace flatlens
