#include "core/tools/export/weights.h"

#include <regex>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/model/constants.h"
#include "core/model/real_values.h"
#include "core/model/references.h"
#include "core/samples/npy.h"
#include "core/targets/micro/compressed_tensors.h"

namespace flatlens {
namespace {

Array weightArray(const Model& model, TensorRef ref, const LookupTable* table, WeightValues values) {
  const Tensor& tensor = model[ref];
  Array array = table ? decodeCompressed(model, tensor, *table) : decodeConstant(model, tensor);
  // NumPy has a type for all that flatlens computes with.
  const ElementType type = array.type();
  if (type == ElementType::String || type == ElementType::Complex64 || type == ElementType::Complex128) return array;
  dispatchReal(type, []<typename>() {});
  const bool isQuantized = !isFloat(type) && (tensor.quantization.isAffine() || tensor.quantization.details());
  if (values == WeightValues::Stored || (!isQuantized && type != ElementType::Float16)) return array;
  if (isQuantized) return RealValues(model, ref, array).toFloat32();
  Array widened = Array::uninitialized({ElementType::Float32, array.shape()});
  std::ranges::transform(array.values<Half>(), widened.writable<float>().begin(), toDouble<Half>);
  return widened;
}

/// A key is the name of a file in the archive, which someone may unpack. It must not pass for another's key.
bool servesAsKey(const std::string& name) {
  constexpr size_t longest = 1000;
  static const std::regex reference(R"(t:\d+:\d+)");
  return !name.empty() && name.size() <= longest && !name.starts_with('/') && name.find("..") == std::string::npos &&
         name.find('\\') == std::string::npos && printable(name) == name && !name.ends_with(".npy") &&
         !name.ends_with(".undecoded") && !std::regex_match(name, reference);
}

}  // namespace

Bytes weightsNpz(ExportSubject& subject, WeightValues values) {
  const Model& model = *subject.model();
  const std::map<TensorRef, LookupTable> tables = lookupTables(*subject.whole());
  std::vector<NamedArray> arrays;
  std::set<std::string> keys;
  uint64_t bytes = 0;
  std::vector<std::string> undecoded, missing;
  for (const SubgraphId subgraph : subject.subgraphs()) {
    for (const TensorId id : model.subgraphs[subgraph].tensors.ids()) {
      subject.progress().throwIfCancelled();
      const TensorRef ref{subgraph, id};
      const Tensor& tensor = model[ref];
      if (!model.isConstant(tensor)) {
        if (const std::string reason = missingWeightsReason(model, tensor); !reason.empty())
          missing.push_back(fmt::format("{}: {}", describe(model, ref), reason));
        continue;
      }
      const std::string key =
          servesAsKey(tensor.name) && keys.insert(tensor.name).second ? tensor.name : referenceText(ref);
      try {
        const auto table = tables.find(ref);
        arrays.push_back({key, weightArray(model, ref, table == tables.end() ? nullptr : &table->second, values)});
      } catch (const Error& error) {
        undecoded.push_back(fmt::format("{}: {}", describe(model, ref), error.what()));
        const Bytes data = model.storedData(tensor);
        arrays.push_back({key + ".undecoded", Array({ElementType::UInt8, {toDimension(data.size())}}, data)});
      }
      // Sparse constants and those that share a buffer can be far larger than their file.
      bytes += arrays.back().array.bytes().size();
      require(bytes <= limits::archiveBytes, "the weights take more than the limit of {} for an npz",
              byteSizeText(limits::archiveBytes));
    }
  }
  if (!undecoded.empty())
    subject.notify(fmt::format("the npz has only the bytes of {}, as NAME.undecoded; the first is {}",
                               counted(undecoded.size(), "constant"), undecoded.front()));
  if (!missing.empty())
    subject.notify(
        fmt::format("the npz lacks {}; the first is {}", counted(missing.size(), "constant"), missing.front()));
  return writeNpz(arrays);
}

}  // namespace flatlens
