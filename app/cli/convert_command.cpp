#include "app/cli/ends_arguments.h"
#include "app/cli/progress_line.h"

namespace flatlens::cli {

Command convertCommand() {
  struct Options {
    std::string input;
    std::string output;
    std::string weights;
    ConversionEnds ends;
  };
  const auto options = std::make_shared<Options>();
  Command command{"convert", "Write a model or a frozen TensorFlow graph in another format",
                  endsArguments(options->ends), [options] {
                    convertFile(openModelFile(options->input), options->ends, options->output,
                                ProgressLine("converting").progress(), options->weights);
                    return ExitStatus::Fine;
                  }};
  command.arguments.insert(
      command.arguments.end(),
      {{"--weights", &options->weights, "inline|outside",
        "Store all weights in the flatbuffer, as older runtimes need, or after it"},
       {"IN", &options->input, "FILE", "The model; FILE#member chooses one in a bundle or a C source", true},
       {"OUT", &options->output, "FILE",
        fmt::format("Its extension chooses the format: {}", fmt::join(extensionsFor(FileUse::Convert), ", ")), true}});
  return command;
}

}  // namespace flatlens::cli
