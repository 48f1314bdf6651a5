// Lists a classifier's operators, runs it on a file, and saves a copy whose input is called "pixels".
#include <algorithm>
#include <iostream>

#include <flatlens/flatlens.h>

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: classify MODEL INPUT COPY");
  const auto model = flatlens::api::Model::open(argv[1]);

  const flatlens::api::SubgraphInfo graph = model.subgraphs().at(0);
  for (const flatlens::api::OperatorInfo& op : graph.operators) std::cout << op.reference << ' ' << op.type << '\n';

  flatlens::api::Interpreter interpreter(model);
  const std::vector<double> scores = interpreter.invoke({interpreter.readInput(0, argv[2])}).at(0).reals();
  std::cout << "class " << std::ranges::max_element(scores) - scores.begin() << '\n';

  model.edited("rename-tensor " + graph.inputs.at(0) + " pixels").save(argv[3]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
