#include "core/samples/tensor_dump.h"

#include <filesystem>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/samples/device_log.h"
#include "core/samples/dump_names.h"
#include "core/samples/npy.h"
#include "core/samples/number_table.h"
#include "core/samples/value_file.h"

namespace flatlens {
namespace {

std::string dumpName(TensorRef tensor) {
  return tensor.subgraph.value == 0 ? std::to_string(tensor.id.value)
                                    : fmt::format("{}_{}", tensor.subgraph.value, tensor.id.value);
}

/// A shape may be known only at run time, so any is taken. Real numbers for a quantized tensor stay as they are, since
/// quantizing would clamp those that are far off.
Array expectedValue(const Array& array, const Tensor& tensor) {
  if (memoryType(array.type()) == memoryType(tensor.type)) return array;
  if (isFloat(array.type()) && isInteger(tensor.type) && tensor.quantization.isAffine()) return array;
  return valueFromArray(array, {.type = tensor.type, .shape = array.shape(), .quantization = tensor.quantization})
      .value;
}

/// A device prints a quantized tensor as whole numbers that its type holds, or else as real ones.
Array expectedText(const Bytes& content, const Tensor& tensor) {
  const std::vector<double> numbers = parseNumberTable(decodeText(content)).numbers;
  const Array list = Array::of({toDimension(numbers.size())}, numbers);
  const bool stored =
      isInteger(tensor.type) && std::ranges::all_of(numbers, [range = integerRange(tensor.type)](double x) {
        return x == std::floor(x) && x >= range.min && x <= range.max;
      });
  return stored ? fromStoredNumbers(list, tensor).value : expectedValue(list, tensor);
}

Array loadExpected(const std::string& path, const Model& model, TensorRef tensor) {
  const Bytes content = readFile(path);
  return within(path, [&] {
    if (isNpy(content)) return expectedValue(parseNpy(content), model[tensor]);
    const bool numbers = !hasRawExtension(path) && !isNpz(content) && model[tensor].type != ElementType::String;
    return numbers ? expectedText(content, model[tensor]) : valueFromFile(path, content, model, tensor).value;
  });
}

}  // namespace

void writeTensorDump(const std::string& path, const TensorValues& values) {
  std::vector<NamedArray> arrays;
  for (const auto& [tensor, value] : values) arrays.push_back({dumpName(tensor), *value});
  if (path.ends_with(".npz")) return writeFile(path, writeNpz(arrays));
  std::error_code error;
  std::filesystem::create_directories(path, error);
  require(!error, "cannot make the folder {}: {}", path, error.message());
  const auto fileOf = [&](const NamedArray& each) { return fmt::format("{}/{}.npy", path, each.name); };
  const bool isFullDump =
      std::ranges::all_of(arrays, [&](auto& each) { return std::filesystem::exists(fileOf(each)); });
  const OutputKind kind{"dump", [&](const Bytes& present) { return isFullDump && isNpy(present); }};
  for (const bool writes : {false, true}) {
    for (const NamedArray& each : arrays) {
      const Bytes content = writeNpy(each.array);
      const FileContent file{fileOf(each), {&content, 1}, kind};
      writes ? writeFiles({&file, 1}) : requireReplaceable(file);
    }
  }
}

TensorDump readTensorDump(const std::string& path, const Model& model) {
  const DumpNames names(model);
  TensorDump dump;
  auto& values = dump.invocations.emplace_back();
  const auto add = [&](const std::string& name, const std::function<Array(TensorRef)>& load) {
    const std::optional<TensorRef> tensor = names.find(name);
    if (!tensor) return dump.ignored.push_back(printable(name));
    within(describe(model, *tensor), [&] {
      const ArrayPtr value = share(load(*tensor));
      require(values.emplace(*tensor, DumpedValue{value}).first->second.value->bytes() == value->bytes(),
              "{} gives it twice, with different values", path);
    });
  };

  if (std::error_code absent; std::filesystem::is_directory(path, absent)) {
    for (const std::string& file : filesIn(path))
      add(std::filesystem::path(file).lexically_relative(path).replace_extension().string(),
          [&](TensorRef tensor) { return loadExpected(file, model, tensor); });
  } else {
    const Bytes content = readFile(path);
    if (!isNpz(content)) return within(path, [&] { return parseDeviceLog(decodeText(content), model); });
    for (const NamedArray& named : within(path, [&] { return parseNpz(content); }))
      add(named.name, [&](TensorRef tensor) { return expectedValue(named.array, model[tensor]); });
  }
  require(!values.empty(), "nothing in {} is named after a tensor; use its index (5.npy, 5.bin) or its name", path);
  std::ranges::sort(dump.ignored);
  return dump;
}

}  // namespace flatlens
