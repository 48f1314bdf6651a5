#include "core/data/tensor_dump.h"

#include <QDir>
#include <QDirIterator>
#include <QRegularExpression>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/data/npy.h"
#include "core/data/value_file.h"
#include "core/model/references.h"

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
  }

  std::optional<TensorRef> find(const std::string& name) const {
    // ONNX exports name their tensors with bare numbers, but an index is what `writeTensorDump` means by one.
    static const QRegularExpression index(R"(^(?:t|tensor)?[_:\-]?(?:(\d{1,9})[_:])?(\d{1,9})$)");
    static const QRegularExpression port(R"(^(in|out)put_(\d{1,9})$)");
    if (const auto match = index.match(QString::fromStdString(name)); match.hasMatch()) {
      const TensorRef tensor{SubgraphId(match.captured(1).toInt()), TensorId(match.captured(2).toInt())};
      const bool bare = name.find_first_not_of("0123456789_") == std::string::npos;
      if (model_.find(tensor) && (bare || !exact_.contains(name))) return tensor;
    }
    if (exact_.count(name) == 1) return exact_.find(name)->second;
    if (loose_.count(asFileName(name)) == 1) return loose_.find(asFileName(name))->second;
    const auto match = port.match(QString::fromStdString(name));
    const Subgraph& main = model_.subgraphs[model_.mainSubgraph()];
    const std::vector<TensorId>& ports = match.captured(1) == "in" ? main.inputs : main.outputs;
    if (!match.hasMatch() || match.captured(2).toUInt() >= ports.size()) return std::nullopt;
    return TensorRef{model_.mainSubgraph(), ports[match.captured(2).toUInt()]};
  }

 private:
  static std::string asFileName(std::string name) {
    std::ranges::replace_if(
        name, [](char letter) { return !QChar::isLetterOrNumber(static_cast<uchar>(letter)); }, '_');
    return name;
  }

  const Model& model_;
  std::multimap<std::string, TensorRef> exact_;
  std::multimap<std::string, TensorRef> loose_;
};

/// A shape may be known only at run time, so an array of the right type is taken whatever its shape.
Array fitExpected(const Array& array, const Tensor& tensor) {
  if (memoryType(array.type()) == memoryType(tensor.type)) return array;
  Tensor anyShape = tensor;
  anyShape.shape = array.shape();
  return fitArray(array, anyShape).value;
}

}  // namespace

void writeTensorDump(const std::string& path, const TensorValues& values) {
  std::vector<NamedArray> arrays;
  for (const auto& [tensor, value] : values) arrays.push_back({dumpName(tensor), *value});
  if (path.ends_with(".npz")) return writeFile(path, writeNpz(arrays));
  require(QDir().mkpath(QString::fromStdString(path)), "cannot make the folder {}", path);
  for (const auto& [name, array] : arrays) writeFile(fmt::format("{}/{}.npy", path, name), writeNpy(array));
}

TensorDump readTensorDump(const std::string& path, const Model& model) {
  const DumpNames names(model);
  TensorDump dump;
  const auto add = [&](const std::string& name, const std::function<Array(TensorRef)>& load) {
    if (const std::optional<TensorRef> tensor = names.find(name))
      dump.values[*tensor] = share(within(describe(model, *tensor), [&] { return load(*tensor); }));
    else
      dump.ignored.push_back(printable(name));
  };

  const QDir folder(QString::fromStdString(path));
  if (folder.exists()) {
    for (QDirIterator files(folder.path(), {"*.npy", "*.bin", "*.raw"}, QDir::Files, QDirIterator::Subdirectories);
         files.hasNext();) {
      const std::string file = files.next().toStdString();
      add(folder.relativeFilePath(files.filePath()).chopped(4).toStdString(), [&](TensorRef tensor) {
        const Bytes content = readFile(file);
        return within(file, [&] {
          return isNpy(content) ? fitExpected(parseNpy(content), model[tensor])
                                : fitValueFile(file, content, model, tensor).value;
        });
      });
    }
  } else {
    const Bytes content = readFile(path);
    require(isNpz(content), "{} is neither an .npz file nor a folder", path);
    for (const NamedArray& named : within(path, [&] { return parseNpz(content); }))
      add(named.name, [&](TensorRef tensor) { return fitExpected(named.array, model[tensor]); });
  }
  require(!dump.values.empty(), "nothing in {} is named after a tensor; use its index (5.npy, 5.bin) or its name",
          path);
  std::ranges::sort(dump.ignored);
  return dump;
}

}  // namespace flatlens
