#include "core/tools/export/model_copies.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/c_array/c_source.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/formats/model_file.h"
#include "core/tools/check/validator.h"
#include "core/tools/convert/conversion.h"
#include "core/tools/edit/fragment.h"

namespace flatlens {
namespace {

ModelPtr selfContained(const ModelPtr& model) {
  if (!hasExternalWeights(*model)) return model;
  requireWeights(*model);
  return parseModelFile(selfContainedBytes(*model)).model;
}

/// The part as a model that runs by itself.
ModelPtr standalone(const ExportSubject& subject, const Format* format) {
  const ModelPtr& whole = subject.whole();
  const std::optional<ExportPart>& part = subject.part();
  if (!part) return convertModel(selfContained(whole), {}, format, subject.progress());
  if (whole->dialect().canBeEdited) {
    const Edit edit = part->operators.empty() ? Edit{{"extract", "--in", locationText(part->subgraph)}}
                                              : extractionOf(part->subgraph, part->operators);
    return convertModel(selfContained(applyEdit(*whole, edit)), {}, format, subject.progress());
  }
  require(part->subgraph == whole->mainSubgraph(), "a function of a {} is converted only with its caller",
          whole->format->title);
  ConversionEnds ends;
  if (!part->operators.empty()) {
    const Subgraph& chosen = subject.model()->subgraphs[part->subgraph];
    for (const TensorId id : chosen.inputs) ends.from.push_back(chosen.tensors[id].name);
    for (const TensorId id : chosen.outputs) ends.to.push_back(chosen.tensors[id].name);
  }
  return convertModel(whole, ends, format, subject.progress());
}

}  // namespace

ExportedFiles flatbufferCopy(const ExportSubject& subject, const Format* format) {
  return {{fmt::format(".{}", format->name), serializeModel(*standalone(subject, format), subject.origin())}};
}

ExportedFiles cSourceCopy(const ExportSubject& subject, const std::string& stem) {
  ModelPtr model = standalone(subject, subject.whole()->format->write ? subject.whole()->format : Format::TfLite);
  // TFLite Micro does not look past the flatbuffer.
  if (!isAllInline(*model)) {
    const auto inlined = std::make_shared<Model>(*model);
    storeWeightsInline(*inlined);
    model = inlined;
  }
  const Bytes bytes = joinedBytes(serializeModel(*model, subject.origin()));
  require(bytes.size() <= limits::modelBytesAsText, "{} are more than the limit of {} for a model as text",
          byteSizeText(bytes.size()), byteSizeText(limits::modelBytesAsText));
  CSourceFiles files = newCSource(stem + ".cc", bytes);
  return {exportedText(".cc", std::move(files.source)), exportedText(".h", std::move(*files.header))};
}

ModelFile withScriptApplied(const ModelFile& file, std::span<const Edit> script, bool force) {
  if (script.empty()) return file;
  const ModelPtr before = selfContained(runnableModel(file.model));
  const ModelPtr after = performEdits(*before, script).back().model;
  const std::vector<Problem> problems = force ? std::vector<Problem>() : problemsCaused(*before, *after);
  if (const size_t errors = countErrors(problems); errors > 0)
    fail("the script causes {}, and --force exports the model anyway; the first is {} [{}]", counted(errors, "error"),
         printable(problems.front().message), problems.front().code);
  return parseModelFile(joinedBytes(serializeModel(*after)));
}

}  // namespace flatlens
