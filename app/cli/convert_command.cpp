#include "app/cli/run_arguments.h"
#include "app/cli/status_line.h"

namespace flatlens::cli {

Command convertCommand() {
  struct Options {
    std::string input;
    std::string output;
    std::string weights;
    ConversionEnds ends;
  };
  const auto options = std::make_shared<Options>();
  return {
      "convert", "Write a model or a frozen TensorFlow graph in another format",
      endsArguments(options->ends) +
          std::vector<Argument>{
              {"--weights", &options->weights, "inline|outside",
               "Store all weights in the flatbuffer, as older runtimes need, or after it"},
              {"IN", &options->input, "FILE", "The model; FILE#member chooses one in a bundle or a C source", true},
              {"OUT", &options->output, "FILE",
               fmt::format("Its extension chooses the format: {}", fmt::join(extensionsFor(FileUse::Convert), ", ")),
               true}},
      [options] {
        convertFile(openModelFile(options->input), options->ends, options->output, StatusLine().progress("converting"),
                    options->weights);
        return ExitStatus::Fine;
      }};
}

}  // namespace flatlens::cli
