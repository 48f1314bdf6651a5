#include <filesystem>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "core/tools/convert/conversion.h"
#include "core/tools/edit/surgery.h"

namespace flatlens {
namespace {

namespace fs = std::filesystem;

std::vector<OperatorRef> modelCalls(const Model& model) {
  std::vector<OperatorRef> calls;
  for (const SubgraphId id : model.subgraphs.ids())
    for (const OperatorId op : model.subgraphs[id].order)
      if (opSpec(model[OperatorRef{id, op}]).call == Call::OtherFile) calls.push_back({id, op});
  return calls;
}

/// A model in a zip runs members of that zip.
fs::path calledFile(const fs::path& caller, std::string_view location) {
  require(!location.empty(), "it names no file");
  const ModelPath parts = splitModelPath(caller.generic_string());
  if (const Container container = openContainer(caller.generic_string()); container.packaging == Packaging::Zip) {
    const fs::path way = fs::path(location).lexically_normal();
    require(way.is_relative() && *way.begin() != "..", "'{}' is outside the model's folder", printable(location));
    return parts.file + '#' + fs::path(container.model(parts.member).name).replace_filename(way).string();
  }
  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(parts.file).parent_path(), error);
  fs::path file = error ? fs::path() : fs::weakly_canonical(folder / location, error);
  require(!error, "cannot find '{}': {}", printable(location), error.message());
  require(std::ranges::mismatch(folder, file).in1 == folder.end(), "'{}' is outside the model's folder",
          printable(location));
  return file;
}

class ModelLinker {
 public:
  explicit ModelLinker(Model& linked) : linked_(linked) {}

  /// `source`, read from `path`, has been copied to the subgraphs in `places`.
  void linkCalls(const Model& source, const fs::path& path, const std::map<SubgraphId, SubgraphId>& places) {
    for (const OperatorRef call : modelCalls(source))
      within(describe(source, call), [&] {
        const Record& options = source[call].options;
        require(options.is("RunModelOptions"), "it has no RunModelOptions to name a file");
        const Callee& callee = load(calledFile(path, options.text("location")));
        const std::string_view key = options.text("signature");
        const SubgraphId entry =
            key.empty() ? callee.model->mainSubgraph() : resolveSignature(*callee.model, key).subgraph;
        require(callee.places.contains(entry), "the signature '{}' names no subgraph", printable(key));
        Operator& op = linked_.edit(OperatorRef{places.at(call.subgraph), call.id});
        op.code = makeOperatorCode("CALL");
        op.options = Record("CallOptions").setInteger("subgraph", callee.places.at(entry).value);
      });
  }

 private:
  struct Callee {
    ModelPtr model;
    std::map<SubgraphId, SubgraphId> places;
  };

  /// Each file is copied once, so models that run each other end at the interpreter's limit on nested calls.
  const Callee& load(const fs::path& file) {
    if (const auto known = callees_.find(file); known != callees_.end()) return known->second;
    require(callees_.size() < limits::calledModels, "it runs more than {} other models", limits::calledModels);
    Callee& callee = callees_[file];
    callee.model = openModelFile(file.generic_string()).model;
    const Model& model = *callee.model;
    require(model.dialect().runs, "{} is not a TFLite or Circle model", file.string());
    for (const SubgraphId id : model.subgraphs.ids()) callee.places[id] = linked_.subgraphs.add(model.subgraphs[id]);
    for (const auto& [original, copy] : callee.places) adopt(linked_.subgraphs.edit(copy), callee);
    within(file.string(), [&] { linkCalls(model, file, callee.places); });
    return callee;
  }

  void adopt(Subgraph& subgraph, const Callee& callee) {
    for (const TensorId id : subgraph.tensors.ids()) {
      Tensor& tensor = subgraph.tensors.edit(id);
      if (tensor.buffer) tensor.buffer = addBuffer(linked_, callee.model->storedData(tensor));
    }
    for (const OperatorId id : subgraph.order) {
      Operator& op = subgraph.operators.edit(id);
      // Their names and numbers would be taken for those of the caller's own.
      require(!opSpec(op).has(Trait::NamesState), "flatlens cannot run another model that has a {}", op.type());
      redirectCalls(op, callee.places);
    }
  }

  Model& linked_;
  std::map<fs::path, Callee> callees_;
};

}  // namespace

ModelPtr withCalledModels(const ModelPtr& model, const std::string& path) {
  if (modelCalls(*model).empty()) return model;
  require(!path.empty(), "the model runs other files, so save it beside them first");
  const auto linked = std::make_shared<Model>(*model);
  std::map<SubgraphId, SubgraphId> places;
  for (const SubgraphId id : model->subgraphs.ids()) places[id] = id;
  ModelLinker(*linked).linkCalls(*model, path, places);
  return linked;
}

}  // namespace flatlens
