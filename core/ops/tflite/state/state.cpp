#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/ops/catalog.h"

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

void varHandle(KernelCall& call) {
  const std::string_view container = call.options().text("container");
  const std::string_view name = call.options().text("shared_name");
  std::vector<ResourceVariable>& variables = call.resources().variables;
  const auto found = std::ranges::find_if(
      variables, [&](const ResourceVariable& known) { return known.name == name && known.container == container; });
  call.output<int32_t>()[0] = static_cast<int32_t>(found - variables.begin());
  if (found == variables.end()) variables.push_back({std::string(container), std::string(name), nullptr});
}

/// Old converters used constant numbers as handles, with no VAR_HANDLE; the first use makes such a variable.
ResourceVariable& variableOf(KernelCall& call) {
  const int32_t handle = call.input<int32_t>(0)[0];
  require(handle >= 0 && handle < limits::resourceVariables, "{} is not the handle of a variable", handle);
  std::vector<ResourceVariable>& variables = call.resources().variables;
  while (std::ssize(variables) <= handle) variables.push_back({"", fmt::format("#{}", variables.size()), nullptr});
  return variables[handle];
}

void readVariable(KernelCall& call) {
  const ResourceVariable& variable = variableOf(call);
  if (!variable.value) fail("the variable '{}' is read before it is assigned", printable(variable.name));
  if (variable.value->type() != call.outputType())
    fail("the variable '{}' holds {}, not {}", printable(variable.name), variable.value->type(), call.outputType());
  call.setOutput(0, *variable.value);
}

void assignVariable(KernelCall& call) { variableOf(call).value = share(call.value(1)); }

void tableHandle(KernelCall& call) {
  const auto id = static_cast<int32_t>(call.options().integer("table_id"));
  call.resources().tables.try_emplace(id);
  call.output<int32_t>()[0] = id;
}

std::shared_ptr<const HashTable>& tableOf(KernelCall& call) {
  const int32_t id = call.input<int32_t>(0)[0];
  const auto found = call.resources().tables.find(id);
  require(found != call.resources().tables.end(), "{} is not the handle of a hash table", id);
  return found->second;
}

std::string_view elementBytes(const Array& array, int64_t index) {
  if (array.type() == ElementType::String) return array.string(index);
  const size_t size = elementSize(array.type());
  return array.bytes().text().substr(index * size, size);
}

void tableImport(KernelCall& call) {
  std::shared_ptr<const HashTable>& slot = tableOf(call);
  if (slot) return;
  auto table = std::make_shared<HashTable>(HashTable{call.value(1), call.value(2), {}});
  for (int64_t i = 0; i < table->keys.size(); ++i) table->positions.try_emplace(elementBytes(table->keys, i), i);
  slot = std::move(table);
}

void tableFind(KernelCall& call) {
  const HashTable* table = tableOf(call).get();
  require(table != nullptr, "the hash table is searched before it is filled");
  require(table->keys.type() == call.type(1) && table->values.type() == call.outputType(),
          "the hash table maps {} to {}, not {} to {}", table->keys.type(), table->values.type(), call.type(1),
          call.outputType());
  const Array& keys = call.value(1);
  std::vector<std::string_view> values(keys.size());
  for (int64_t i = 0; i < keys.size(); ++i) {
    const auto found = table->positions.find(elementBytes(keys, i));
    values[i] =
        found == table->positions.end() ? elementBytes(call.value(2), 0) : elementBytes(table->values, found->second);
  }
  if (call.outputType() == ElementType::String) return call.setOutput(0, Array::ofStrings(keys.shape(), values));
  uint8_t* out = call.outputArray().writableBytes();
  for (const std::string_view value : values) out = std::ranges::copy(value, out).out;
}

void tableSize(KernelCall& call) {
  const HashTable* table = tableOf(call).get();
  call.output<int64_t>()[0] = table ? std::ssize(table->positions) : 0;
}

const Family stateOperators([](Catalog& ops) {
  using enum ElementType;
  ops.add("VAR_HANDLE", Category::State, {}, "VarHandleOptions",
          "Names a variable that all subgraphs share and that outlives an invocation.")
      .outputs({"handle"})
      .computes(handleRule, {Resource, unprepared<varHandle>})
      .hasEffects()
      .has(Trait::NamesState)
      .has(Trait::OnVariable)
      .versions({"2.6"});
  ops.add("READ_VARIABLE", Category::State, {"handle"}, "ReadVariableOptions", "Gives a variable's current value.")
      .outputs({"value"})
      .computes(readVariableRule, {anyType, unprepared<readVariable>})
      .hasEffects()
      .has(Trait::ReadsState)
      .has(Trait::OnVariable)
      .versions({"2.6"});
  ops.add("ASSIGN_VARIABLE", Category::State, {"handle", "value"}, "AssignVariableOptions",
          "Replaces a variable's value.")
      .outputs({})
      .computes(assignVariableRule, {anyType, unprepared<assignVariable>})
      .hasEffects()
      .dataInput(1)
      .has(Trait::WritesState)
      .has(Trait::OnVariable)
      .versions({"2.6"});
  ops.add("HASHTABLE", Category::State, {}, "HashtableOptions",
          "Names a table from keys to values that all subgraphs share.")
      .outputs({"handle"})
      .computes(handleRule, {Resource, unprepared<tableHandle>})
      .hasEffects()
      .has(Trait::NamesState)
      .versions({"2.5"});
  ops.add("HASHTABLE_FIND", Category::State, {"handle", "keys", "default"}, "HashtableFindOptions",
          "Looks keys up in a table, with a default for those it lacks.")
      .outputs({"values"})
      .computes(tableFindRule, {indexTypes | String, unprepared<tableFind>})
      .hasEffects()
      .dataInput(1)
      .has(Trait::ReadsState)
      .versions({"2.5"});
  ops.add("HASHTABLE_IMPORT", Category::State, {"handle", "keys", "values"}, "HashtableImportOptions",
          "Fills a table; only the first import counts.")
      .outputs({})
      .computes(tableImportRule, {indexTypes | String, unprepared<tableImport>})
      .hasEffects()
      .dataInput(1)
      .has(Trait::WritesState)
      .versions({"2.5"});
  ops.add("HASHTABLE_SIZE", Category::State, {"handle"}, "HashtableSizeOptions", "Gives the number of keys in a table.")
      .outputs({"size"})
      .computes(tableSizeRule, {Resource | Int32, unprepared<tableSize>})
      .hasEffects()
      .has(Trait::ReadsState)
      .versions({"2.5"});
});

}  // namespace

}  // namespace flatlens
