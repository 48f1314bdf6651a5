#include "core/samples/tensor_dump.h"

#include <filesystem>
#include <regex>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/samples/npy.h"
#include "core/samples/number_table.h"
#include "core/samples/value_file.h"

namespace flatlens {
namespace {

std::string dumpName(TensorRef tensor) {
  return tensor.subgraph.value == 0 ? std::to_string(tensor.id.value)
                                    : fmt::format("{}_{}", tensor.subgraph.value, tensor.id.value);
}

class DumpNames {
 public:
  explicit DumpNames(const Model& model) : model_(model) {
    for (const SubgraphId subgraph : model.subgraphs.ids())
      for (const TensorId id : model.subgraphs[subgraph].tensors.ids()) {
        const TensorRef tensor{subgraph, id};
        exact_.emplace(model[tensor].name, tensor);
        loose_.emplace(asFileName(model[tensor].name), tensor);
      }
    // `run -o` names its arrays so.
    for (const Signature& signature : model.signatures)
      for (const SignatureEntry& entry : signature.outputs)
        if (const TensorRef tensor{signature.subgraph, entry.tensor};
            model.find(tensor) && !loose_.contains(asFileName(entry.name)))
          signed_.emplace(entry.name, tensor);
  }

  std::optional<TensorRef> find(const std::string& name) const {
    // ONNX exports name their tensors with bare numbers, but an index is what `writeTensorDump` means by one.
    static const std::regex index(R"((?:t|tensor)?[_:\-]?(?:(\d{1,9})[_:])?(\d{1,9}))");
    static const std::regex port(R"((in|out)put(?:_?(\d{1,9}))?)");
    std::smatch match;
    const auto number = [&](int group) { return match[group].matched ? std::stoi(match[group]) : 0; };
    if (std::regex_match(name, match, index)) {
      const TensorRef tensor{SubgraphId(number(1)), TensorId(number(2))};
      const bool bare = name.find_first_not_of("0123456789_") == std::string::npos;
      if (model_.find(tensor) && (bare || !exact_.contains(name))) return tensor;
    }
    if (exact_.count(name) == 1) return exact_.find(name)->second;
    if (loose_.count(asFileName(name)) == 1) return loose_.find(asFileName(name))->second;
    if (signed_.count(name) == 1) return signed_.find(name)->second;
    if (!std::regex_match(name, match, port)) return std::nullopt;
    const Subgraph& main = model_.subgraphs[model_.mainSubgraph()];
    const std::vector<TensorId>& ports = match[1] == "in" ? main.inputs : main.outputs;
    if (match[2].matched ? number(2) >= std::ssize(ports) : ports.size() != 1) return std::nullopt;
    return TensorRef{model_.mainSubgraph(), ports[number(2)]};
  }

 private:
  static std::string asFileName(std::string name) {
    std::ranges::replace_if(
        name, [](char letter) { return static_cast<uint8_t>(letter) < 0x80 && std::isalnum(letter) == 0; }, '_');
    return name;
  }

  const Model& model_;
  std::multimap<std::string, TensorRef> exact_;
  std::multimap<std::string, TensorRef> loose_;
  std::multimap<std::string, TensorRef> signed_;
};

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
  const auto add = [&](const std::string& name, const std::function<Array(TensorRef)>& load) {
    const std::optional<TensorRef> tensor = names.find(name);
    if (!tensor) return dump.ignored.push_back(printable(name));
    within(describe(model, *tensor), [&] {
      const ArrayPtr value = share(load(*tensor));
      require(dump.values.emplace(*tensor, value).first->second->bytes() == value->bytes(),
              "{} gives it twice, with different values", path);
    });
  };

  if (std::error_code absent; std::filesystem::is_directory(path, absent)) {
    for (const std::string& file : filesIn(path))
      add(std::filesystem::path(file).lexically_relative(path).replace_extension().string(),
          [&](TensorRef tensor) { return loadExpected(file, model, tensor); });
  } else {
    const Bytes content = readFile(path);
    require(isNpz(content), "{} is neither an .npz file nor a folder", path);
    for (const NamedArray& named : within(path, [&] { return parseNpz(content); }))
      add(named.name, [&](TensorRef tensor) { return expectedValue(named.array, model[tensor]); });
  }
  require(!dump.values.empty(), "nothing in {} is named after a tensor; use its index (5.npy, 5.bin) or its name",
          path);
  std::ranges::sort(dump.ignored);
  return dump;
}

}  // namespace flatlens
