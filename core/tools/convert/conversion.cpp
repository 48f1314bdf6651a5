#include "core/tools/convert/conversion.h"

#include <map>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/formats/graphdef/graph_reader.h"
#include "core/formats/json/json.h"
#include "core/ops/op_spec.h"
#include "core/tools/convert/circle_conversion.h"
#include "core/tools/edit/edit.h"

namespace flatlens {
namespace {

ModelPtr partBetween(const ModelPtr& model, const ConversionEnds& ends) {
  require(ends.shapes.empty(), "shapes can be given to a GraphDef only; use the edit resize-input for this model");
  if (ends.empty()) return model;
  Edit extraction{{"extract"}};
  for (const std::string& tensor : ends.from) extraction.words.insert(extraction.words.end(), {"--from", tensor});
  for (const std::string& tensor : ends.to) extraction.words.insert(extraction.words.end(), {"--to", tensor});
  return applyEdit(*model, extraction);
}

/// By the path's extension; null for a wrapper, which takes whatever runs. Fails, listing the known ones, for any
/// other.
const Format* outputFormatOf(const std::string& path) {
  if (path.ends_with(".tflite.json") || path.ends_with(".circle.json")) return formatOfJson(path, 0);
  // A bundle's member has an extension of its own, and a C array has none.
  const ModelPath parts = splitModelPath(path);
  const bool namesArray = parts.member.empty() || packagingForName(parts.file) == Packaging::CSource;
  const std::string& name = namesArray ? parts.file : parts.member;
  const std::vector<std::string_view> known = extensionsFor(FileUse::Convert);
  if (std::ranges::count(known, extensionOf(name)) > 0) return formatByName(name);
  require(packagingForName(parts.file) != Packaging::Zip, "name the model to replace in {0}, as in {0}#model.tflite",
          printable(parts.file));
  fail("cannot tell the format of {} from its extension; use one of {}", printable(path), fmt::join(known, ", "));
}

void requireKernels(const Model& model) {
  std::map<std::string, std::string_view> lacking;
  for (const SubgraphId id : model.subgraphs.ids())
    for (const OperatorId op : model.subgraphs[id].order)
      if (const OperatorCode& code = *model[OperatorRef{id, op}].code; !opSpec(code.type).runs())
        lacking[code.type] = whyNotRun(code);
  std::string lines;
  for (const auto& [type, reason] : lacking) lines += fmt::format("\n  {}: {}", printable(type), reason);
  require(lacking.empty(), "it cannot be run:{}", lines);
}

}  // namespace

ModelPtr convertModel(const ModelPtr& model, const ConversionEnds& ends, const Format* format,
                      const Progress& progress) {
  if (model->format == &graphDefFormat) return convertGraphDef(*model, ends, format, progress);
  require(&format->dialect == &model->dialect() || !model->dialect().hasOwnRuntime, "flatlens does not convert a {}",
          model->format->noun);
  const ModelPtr part = partBetween(model, ends);
  return part->format == format ? part : convertSibling(*part, format);
}

ModelPtr runnableModel(const ModelPtr& model, const ConversionEnds& ends, const Progress& progress) {
  ModelPtr runnable = convertModel(model, ends, model->dialect().runs ? model->format : Format::TfLite, progress);
  requireWeights(*runnable);
  if (runnable->dialect().hasOwnRuntime) requireKernels(*runnable);
  return runnable;
}

void convertFile(const ModelFile& source, const ConversionEnds& ends, const std::string& path, const Progress& progress,
                 std::string_view weights) {
  const Format* format = outputFormatOf(path);
  ModelPtr model =
      format ? convertModel(source.model, ends, format, progress) : runnableModel(source.model, ends, progress);
  // Unlike an edit, a conversion is no next version of its source.
  if (const ModelPath target = splitModelPath(path);
      model != source.model && (target.member.empty() || target.member == sourceOf(source).member)) {
    const InputFiles inputs(filesOf(source));
    requireReplaceable({target.file});
  }
  if (!weights.empty()) model = applyEdit(*model, {{"store-weights", std::string(weights)}});
  saveModel(path, *model, source, UnknownContent::Refuse, progress);
}

}  // namespace flatlens
