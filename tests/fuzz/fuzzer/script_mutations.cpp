// Writes lines of a script from the usage texts, so that a new edit or command is fuzzed without a change here.

#include <sstream>

#include "app/cli/debug_console.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/tools/edit/edit.h"
#include "tests/fuzz/fuzzer/mutations.h"
#include "tests/fuzz/targets/targets.h"

namespace flatlens::fuzz {
namespace {

class LineWriter {
 public:
  LineWriter(const Model& model, Dice& dice)
      : model_(model),
        dice_(dice),
        subgraph_(dice.oneIn(2) ? model.mainSubgraph() : dice.pick(model.subgraphs.ids())),
        op_{subgraph_, dice.pick(model.subgraphs[subgraph_].order)} {}

  /// `usage` is such as "bypass OP [--input POSITION]" or "break OP | nan".
  Edit write(std::string_view usage) {
    const size_t verbEnd = std::min(usage.find(' '), usage.size());
    Edit line{{std::string(usage.substr(0, verbEnd))}};
    std::vector<std::vector<std::string>> forms(1);
    std::istringstream stream{std::string(usage.substr(verbEnd))};
    for (std::string word; stream >> word;) word == "|" ? void(forms.emplace_back()) : forms.back().push_back(word);
    bool skipping = false;
    for (std::string word : dice_.pick(forms)) {
      if (word.starts_with('[')) skipping = dice_.oneIn(2);
      const bool closes = word.ends_with(']') || word.ends_with("]...");
      const size_t count =
          word.ends_with("...") && !closes && word.find(',') == std::string::npos ? 1 + dice_.below(2) : 1;
      std::erase_if(word, [](char letter) { return letter == '[' || letter == ']'; });
      word = word.substr(0, word.find('.'));
      for (size_t i = 0; i < count && !skipping; ++i) line.words.push_back(valueFor(dice_.pick(split(word, '|'))));
      skipping &= !closes;
    }
    return line;
  }

 private:
  std::string number() { return dice_.oneIn(3) ? fmt::to_string(dice_.real()) : fmt::to_string(dice_.integer()); }

  std::string list(size_t count, const std::function<std::string()>& item) {
    std::vector<std::string> items(dice_.oneIn(4) ? dice_.below(6) : count);
    std::ranges::generate(items, item);
    return fmt::format("{}", fmt::join(items, ","));
  }

  std::string tensor() {
    const Subgraph& subgraph = model_.subgraphs[subgraph_];
    const std::vector<TensorId> all = subgraph.tensors.ids();
    const auto* ids = dice_.pick({&all, &model_[op_].inputs, &model_[op_].outputs, &subgraph.inputs});
    // Earlier lines may have added some.
    const TensorRef ref{subgraph_, dice_.oneIn(10) ? TensorId(all.size() + dice_.below(2)) : dice_.pick(*ids)};
    if (const Tensor* found = model_.find(ref)) shape_ = found->shape;
    return referenceText(ref);
  }

  std::string shape() {
    Shape shape = shape_;
    if (shape.empty() || dice_.oneIn(8)) shape.push_back(1);
    for (size_t count = 1 + dice_.below(2); count > 0; --count) dice_.pick(shape) = dice_.dimension();
    return shapeText(shape);
  }

  std::string field() {
    const Record& options = model_[op_].options;
    if (options && !dice_.oneIn(4)) return dice_.pick(options.type()->fields).name;
    return dice_.pick({"name", "description", "max_detections", "axis", "new_shape", "stride_w"});
  }

  std::string valueFor(std::string_view role) {
    if (role == "TENSOR" || role == "VARIABLE") return tensor();
    if (role == "OP") return referenceText(dice_.oneIn(2) ? op_ : OperatorRef{subgraph_, OperatorId(dice_.below(5))});
    if (role == "SUBGRAPH") return fmt::to_string(dice_.below(model_.subgraphs.size() + 1));
    if (role == "SHAPE") return shape();
    if (role == "TYPE")
      return dice_.oneIn(2) ? typeName(dice_.elementType()) : std::string(dice_.pick(allOpSpecs()).type);
    if (role == "FIELD") return field();
    if (role == "FIELD=VALUE") return field() + '=' + number();
    if (role == "KEY" && !model_.signatures.empty()) return dice_.pick(model_.signatures).key;
    if (role == "MEASURE") return std::string(dice_.pick(conditionMeasures));
    if (role.starts_with("I,J") || role == "INDEX")
      return list(shape_.size(), [&] { return dice_.oneIn(6) ? number() : "0"; });
    if (role.find("FILE") != std::string_view::npos || role == "DIR")
      return dice_.pick({"floats.npy", "integer.npy", "arrays.npz", "text.txt", "model.tflite", "new.npy", "."});
    if (role.ends_with("NAME") || role.ends_with("KEY") || role == "TEXT")
      return dice_.pick({"", "a", "input", "x", "TFLITE_METADATA", "labels.txt", "min_runtime_version", "t:0"});
    if (role.ends_with('S')) return list(1, [&] { return number(); });
    const bool isPlaceholder = std::isupper(static_cast<unsigned char>(role.front())) != 0;
    return !isPlaceholder ? std::string(role) : dice_.oneIn(2) ? fmt::to_string(dice_.below(3)) : number();
  }

  const Model& model_;
  Dice& dice_;
  SubgraphId subgraph_;
  OperatorRef op_;
  Shape shape_;  ///< of the tensor named last
};

Bytes mutateScript(const Bytes& bytes, const std::vector<std::string>& usages, Dice& dice) {
  ScriptInput input = ScriptInput::parse(bytes);
  if (dice.oneIn(5)) {
    input.model = mutateModel(input.model, dice);
  } else if (dice.oneIn(8)) {
    input.script = dice.oneIn(2) ? dice.scrambled(input.script)
                                 : std::string(mutateText(Bytes::copyOf(input.script), dice).text());
  } else {
    const ModelPtr model = parseModelFile(input.model).model;
    std::vector<Edit> lines = parseEditScript(input.script);
    while (lines.size() > 5) lines.erase(lines.begin() + dice.below(lines.size()));
    for (size_t count = 1 + dice.below(3); count > 0; --count)
      attempt([&] {
        Edit line = LineWriter(*model, dice).write(dice.pick(usages));
        lines.insert(lines.begin() + dice.below(lines.size() + 1), std::move(line));
      });
    input.script.clear();
    for (const Edit& line : lines) input.script += line.text() + '\n';
  }
  return input.bytes();
}

}  // namespace

Bytes mutateEditScript(const Bytes& bytes, Dice& dice) {
  static const std::vector<std::string> usages = [] {
    std::vector<std::string> all;
    for (const EditVerb& verb : editVerbs()) {
      const bool reachesFar = verb.name == "resize-input" || verb.name == "extract";
      all.insert(all.end(), reachesFar ? 6 : 1, fmt::format("{} {}", verb.name, verb.arguments));
    }
    return all;
  }();
  return mutateScript(bytes, usages, dice);
}

Bytes mutateDebuggerCommands(const Bytes& bytes, Dice& dice) {
  static const std::vector<std::string> usages = [] {
    std::vector<std::string> all;
    const std::string help = cli::DebugConsole::help();
    for (const std::string_view line : split(help, '\n'))
      if (line.starts_with("  ") && line[2] != ' ') all.emplace_back(line.substr(2, line.find("  ", 2) - 2));
    all.insert(all.end(), 3, "step");
    all.insert(all.end(), 3, "continue");
    return all;
  }();
  return mutateScript(bytes, usages, dice);
}

}  // namespace flatlens::fuzz
