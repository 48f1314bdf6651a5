#include <filesystem>

#include "app/cli/command.h"
#include "core/base/files.h"
#include "core/formats/bundle/language_bundle.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/text/language.h"

namespace flatlens::cli {
namespace {

struct PackOptions {
  std::string bundle, model, tokenizer, chatTemplate, output;
};

ExitStatus pack(const PackOptions& options) {
  const ModelPath path = splitModelPath(options.bundle);
  const Container bundle = openContainer(options.bundle);
  require(bundle.packaging == Packaging::LiteRtLm, "{} is no .litertlm file", path.file);
  Bytes file = bundle.bytes;
  if (!options.tokenizer.empty()) {
    const Bytes content = readFile(options.tokenizer);
    within(options.tokenizer, [&] { return parseTokenizer(content); });
    file = withTokenizer(file, isSentencePiece(content) ? content : Bytes::copyOf(decodeText(content)));
  }
  if (!options.chatTemplate.empty()) file = withTemplate(file, decodeText(readFile(options.chatTemplate)));
  std::vector pieces{file};
  if (!options.model.empty()) {
    const ModelFile model = openModelFile(options.model);
    require(model.model->format->isForLiteRt, "{} is no TFLite model", options.model);
    pieces = withSectionReplaced(file, bundle.model(path.member).name,
                                 {hasExternalWeights(*model.model) ? selfContainedBytes(*model.model) : model.bytes});
  }
  std::error_code absent;
  const InputFiles inputs({path.file, options.model, options.tokenizer, options.chatTemplate});
  writeFiles(std::vector<FileContent>{
      {options.output, pieces, {}, std::filesystem::equivalent(options.output, path.file, absent)}});
  return ExitStatus::Fine;
}

}  // namespace

Command packCommand() {
  const auto options = std::make_shared<PackOptions>();
  return {"pack",
          "Put another model, tokenizer or chat template into a .litertlm file; all else keeps its bytes",
          {{"BUNDLE", &options->bundle, "FILE", "The .litertlm file", true},
           {"--model", &options->model, "FILE", "A .tflite file"},
           {"--tokenizer", &options->tokenizer, "FILE", "A tokenizer.json or a SentencePiece model"},
           {"--template", &options->chatTemplate, "FILE", "A chat template in Jinja"},
           {"-o,--output", &options->output, "FILE", "Where to save; may be BUNDLE itself", true}},
          [options] { return pack(*options); }};
}

}  // namespace flatlens::cli
