#include "app/cli/run_arguments.h"
#include "core/tools/convert/conversion.h"

namespace flatlens::cli {

std::vector<Argument> endsArguments(ConversionEnds& ends) {
  return {
      {"--from", &ends.from, "TENSOR", "An input, in order; for a frozen graph, NODE or NODE:1. May be repeated"},
      {"--to", &ends.to, "TENSOR", "An output, in order. May be repeated"},
      {"--shape", &ends.shapes, "NAME=1,32,32,1", "The shape of a frozen graph's input, with -1 for a dynamic axis"},
  };
}

ModelPtr openRunnable(const std::string& path, ConversionEnds ends, const std::vector<std::string>& fetched) {
  const ModelPtr model = openModelFile(path).model;
  if (!model->dialect().runs && !fetched.empty()) {
    const Subgraph& graph = model->subgraphs[model->mainSubgraph()];
    if (ends.to.empty())
      for (const TensorId output : graph.outputs) ends.to.push_back(graph.tensors[output].name);
    for (const TensorId id : graph.tensors.ids()) {
      const std::string& name = graph.tensors[id].name;
      if (std::ranges::count(fetched, name) > 0 && std::ranges::count(ends.to, name) == 0) ends.to.push_back(name);
    }
  }
  return withCalledModels(runnableModel(model, ends), path);
}

}  // namespace flatlens::cli
