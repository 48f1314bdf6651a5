#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/kernels/reference/families.h"

namespace flatlens {
namespace {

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

}  // namespace

std::vector<Kernel> stateKernels() {
  return {
      {"VAR_HANDLE", "resource", unprepared<varHandle>},
      {"READ_VARIABLE", "any", unprepared<readVariable>},
      {"ASSIGN_VARIABLE", "any", unprepared<assignVariable>},
      {"HASHTABLE", "resource", unprepared<tableHandle>},
      {"HASHTABLE_FIND", "int64, string", unprepared<tableFind>},
      {"HASHTABLE_IMPORT", "int64, string", unprepared<tableImport>},
      {"HASHTABLE_SIZE", "int64, string", unprepared<tableSize>},
  };
}

}  // namespace flatlens
