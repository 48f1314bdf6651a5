#include "app/cli/run_arguments.h"

#include "app/cli/output.h"
#include "app/cli/target_argument.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/samples/front_end.h"

namespace flatlens::cli {
std::vector<Argument> RunArguments::arguments() {
  return sampleArguments() +
         std::vector<Argument>{
             {"--signature", &signature_, "KEY", "The entry point; by default, subgraph 0"},
             {"--kernels", &kernels_, "fast|reference", "Which kernels; integer results are the same"},
             {"--threads", &threads_, "N",
              "Threads for the fast kernels; by default all cores, or one for each sample"},
             {"--max-iterations", &maxIterations_, "N",
              fmt::format("Stop an invocation after this many loop rounds; default {}", limits::loopRounds)},
         };
}

std::vector<Argument> RunArguments::sampleArguments() {
  return {
      {"-i,--input", &inputs_, "[NAME=]FILE",
       "An input (.npy, .npz, .bin, text, PNG, JPEG, BMP, WAV), or a folder or stack of samples"},
      {"--text,--prompt", &texts_, "TEXT",
       "A sentence, for a model that takes tokens; masks and positions are filled in"},
      {"--tokenizer", &tokenizer_, "FILE",
       "A tokenizer.json or SentencePiece model, if the model brings none. With it, --input takes a text a line"},
      {"--random", &seed_, "SEED", "Fill the other inputs with seeded random values"},
      {"--target", &targets_, "NAME", targetHelp("Whose arithmetic to follow")},
      {"--mean", &mean_, "M[,M,M]", "Pictures become (pixel - mean) / std, with pixels from 0 to 255"},
      {"--std", &deviation_, "S[,S,S]", "See --mean"},
      {"--layout", &layout_, "nhwc|nchw", "Where a picture's channels go, if the shape leaves it open"},
      {"--bgr", &bgr_, "", "Put a picture's blue channel first"},
      {"--sample-rate", &sampleRate_, "HZ", "The model takes a sound's samples at this rate"},
      {"--front-end", &frontEnd_, "FILE", "Make features of a sound with this model, or with 'microfrontend'"},
      {"--stride", &stride_, "SAMPLES", "From one frame of the front end to the next"},
      {"--hop", &hop_, "N", "From one window of a recording to the next, in frames, or without a front end in samples"},
      {"--stored", &stored_, "", "Numbers in text are a quantized input's stored integers, not real values"},
  };
}

RunOptions RunArguments::runOptions(std::optional<int> side) const {
  require(targets_.size() <= (side ? 2 : 1), "--target is given too often");
  constexpr int mostThreads = 256;
  require(kernels_ == "fast" || kernels_ == "reference", "--kernels takes fast or reference, not '{}'", kernels_);
  const int64_t threads = threads_.value_or(1);
  require(threads >= 1 && threads <= mostThreads, "--threads takes 1 to {}, not {}", mostThreads, threads);
  require(maxIterations_ >= 0, "--max-iterations cannot be negative");
  return {.kernels = kernels_ == "fast" ? KernelSet::Fast : KernelSet::Reference,
          .target = targets_.empty() ? &referenceTarget : &targetNamed(side == 1 ? targets_.back() : targets_.front()),
          .threads = static_cast<int>(threads),
          .loopRoundLimit = static_cast<uint64_t>(maxIterations_)};
}

RunOptions RunArguments::optionsForOneRun(std::optional<int> side) const {
  RunOptions options = runOptions(side);
  if (!threads_) options.threads = usableCores();
  return options;
}

void printMistakes(const Program& program) {
  for (const Problem& mistake : program.mistakes()) printMessage("warning: " + printable(mistake.message));
}

InputRequest RunArguments::inputRequest() const {
  require(layout_.empty() || layout_ == "nhwc" || layout_ == "nchw", "--layout takes nhwc or nchw, not '{}'", layout_);
  require(sampleRate_.value_or(1) >= 1 && sampleRate_.value_or(1) <= INT32_MAX,
          "--sample-rate takes a number from 1 on");
  InputRequest request{.files = inputs_, .randomSeed = seed_};
  PictureOptions& picture = request.options.picture;
  picture.normalization = parseNormalization(mean_, deviation_);
  picture.normalizationSource = "the command line";
  if (!layout_.empty()) picture.channelOrder = layout_ == "nchw" ? ChannelOrder::First : ChannelOrder::Last;
  picture.bgr = bgr_;
  request.options.sampleRate = sampleRate_;
  request.options.textIsStored = stored_;
  require(texts_.size() <= 1, "--text is given more than once");
  if (!texts_.empty()) request.text = texts_[0];
  const bool isBundle = packagingForName(splitModelPath(modelPath_).file) == Packaging::LiteRtLm;
  if (!language_ && (request.text || !tokenizer_.empty() || (isBundle && !inputs_.empty())))
    language_ =
        tokenizer_.empty() && isBundle
            ? openLanguage({}, splitModelPath(modelPath_).file)
            : openLanguage(tokenizer_.empty() || isBundle ? openModelFile(modelPath_) : ModelFile(), tokenizer_);
  request.options.language = language_;
  require(!stride_ || !frontEnd_.empty(), "--stride goes with --front-end");
  if (!frontEnd_.empty())
    request.options.frontEnd =
        within("--front-end", [&] { return openFrontEnd(frontEnd_, request.options.sampleRate, stride_); });
  return request;
}

SampleRequest RunArguments::sampleRequest(Splitting splitting) const { return {inputRequest(), splitting, hop_}; }

Labels loadLabels(const std::string& path) {
  Labels labels = path.empty() ? Labels() : parseLabels(decodeText(readFile(path)));
  require(path.empty() || !labels.empty(), "{} has no labels", path);
  return labels;
}

void printFailures(const SampleFailures& failures) {
  for (const SampleFailures::Failure& failure : failures.first) printMessage(failure.message);
  if (failures.count > std::ssize(failures.first))
    printMessage(fmt::format("and {} more failed", failures.count - failures.first.size()));
}

std::vector<ArrayPtr> loadInputs(const Model& model, const EntryPoint& entry, const InputRequest& request) {
  InputSet inputs = gatherInputs(model, entry, request);
  for (const std::string& note : inputs.notes) printMessage(note);
  return std::move(inputs.values);
}

}  // namespace flatlens::cli
