#include <map>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/tools/convert/conversion.h"
#include "core/tools/convert/graphdef/draft.h"
#include "core/tools/convert/graphdef/scope.h"

namespace flatlens {
namespace {

using namespace lowering;

Shape parseInputShape(std::string_view text) {
  Shape shape;
  for (const std::string_view item : split(trimmed(text), ',')) {
    const int64_t size = trimmed(item) == "?" ? -1 : parseInteger(trimmed(item));
    shape.push_back(size == -1 ? -1 : toDimension(size));
  }
  require(shape.size() <= limits::rank, "rank {} is past the limit of {}", shape.size(), limits::rank);
  return shape;
}

void reportProblems(const Conversion& conversion) {
  if (conversion.problems.empty()) return;
  size_t count = 0;
  std::string lines;
  for (const auto& [kind, nodes] : conversion.problems) {
    count += nodes.size();
    lines += fmt::format("\n  {}: {}", printable(kind.first), kind.second);
    for (const std::string& node : nodes) lines += fmt::format("\n    {}", printable(node));
  }
  fail("{} cannot be converted; other inputs and outputs may leave {} out:{}", counted(count, "node"),
       count == 1 ? "it" : "them", lines);
}

class GraphConverter {
 public:
  GraphConverter(const Model& model, const ConversionEnds& ends, const Progress& progress)
      : model_(model), id_(model.mainSubgraph()), graph_(model.subgraphs[id_]), progress_(progress) {
    inputs_ = ends.from.empty() ? graph_.inputs : findTensors(ends.from);
    outputs_ = ends.to.empty() ? graph_.outputs : findTensors(ends.to);
    keepsUnreadInputs_ = !ends.from.empty();
    require(!outputs_.empty(), "the graph has no evident outputs, so they must be chosen");
    for (const TensorId input : inputs_)
      require(std::ranges::count(inputs_, input) == 1, "'{}' is chosen as an input twice", nameOf(input));
    for (const std::string& text : ends.shapes) {
      const size_t mark = text.rfind('=');
      require(mark != std::string::npos, "'{}' is not a shape such as NAME=1,32,32,1", printable(text));
      const TensorId input = findTensor(text.substr(0, mark));
      require(std::ranges::count(inputs_, input) > 0, "'{}' is given a shape but is not an input", nameOf(input));
      shapes_[input] =
          within(printable(text), [&] { return parseInputShape(std::string_view(text).substr(mark + 1)); });
    }
  }

  Model convert(const Format* format) const {
    Conversion conversion{model_, progress_};
    Body main{"main", conversion.draft.newRegion(nullptr)};
    Scope scope(conversion, id_, main.region);
    conversion.draft.moveTo(main.region, main.name);
    Values given;
    for (const TensorId input : inputs_) {
      given.push_back(conversion.draft.newValue(inputForm(input)));
      given.back()->name = graph_.tensors[input].name;
      scope.bind(input, given.back());
    }
    for (const TensorId output : outputs_) scope.evaluate(output);
    reportProblems(conversion);

    std::vector<std::string> names;
    for (const TensorId output : outputs_) {
      main.results.push_back(scope.result(output));
      require(!main.results.back()->blankLength, "'{}' is a list that nothing was written to", nameOf(output));
      names.push_back(graph_.tensors[output].name);
    }
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (!keepsUnreadInputs_ && !scope.wasRead(inputs_[i])) continue;
      const ElementType type = given[i]->element();
      require(type != unknownElementType && type != ElementType::Resource && type != ElementType::Variant,
              "'{}' cannot be an input, because its type is {}", nameOf(inputs_[i]), type);
      main.parameters.push_back(given[i]);
    }
    fuseSteps(conversion.draft, main);
    return writeDraft(conversion.draft, main, names, format);
  }

 private:
  std::string nameOf(TensorId tensor) const { return printable(graph_.tensors[tensor].name); }

  TensorId findTensor(std::string_view text) const {
    const std::string_view name = text.ends_with(":0") ? text.substr(0, text.size() - 2) : text;
    for (const TensorId id : graph_.tensors.ids()) {
      const Tensor& tensor = graph_.tensors[id];
      if (tensor.name == name || referenceText(TensorRef{id_, id}) == text) return id;
      require(!isControlTensor(tensor) || tensor.name.substr(1) != name, "node '{}' has no outputs", printable(name));
    }
    fail("the graph has no node or output named '{}'", printable(text));
  }

  std::vector<TensorId> findTensors(const std::vector<std::string>& names) const {
    std::vector<TensorId> tensors;
    tensors.reserve(names.size());
    for (const std::string& name : names) tensors.push_back(findTensor(name));
    return tensors;
  }

  Form declaredForm(TensorId id) const {
    const Tensor& tensor = graph_.tensors[id];
    return Form::of(tensor.type, shapes_.contains(id) ? shapes_.at(id) : partialShapeOf(tensor));
  }

  /// An input in the middle of the graph has the type and shape that the nodes before it would give it.
  Form inputForm(TensorId id) const {
    Form declared = declaredForm(id);
    const bool isKnown = declared.element != unknownElementType && declared.shape();
    if (isKnown || std::ranges::count(graph_.inputs, id) > 0) return declared;
    Conversion rehearsal{model_, progress_};
    Scope scope(rehearsal, id_, rehearsal.draft.newRegion(nullptr));
    if (!rehearsal.source(id_).connections.producer(id)) return declared;
    for (const TensorId input : graph_.inputs) scope.bind(input, rehearsal.draft.newValue(declaredForm(input)));
    const Binding found = scope.evaluate(id);
    if (!found.value || found.state != Binding::State::Live) return declared;
    return Form::of(declared.element != unknownElementType ? declared.element : found.value->element(),
                    declared.shape() ? declared.shape() : found.value->form.shape());
  }

  const Model& model_;
  SubgraphId id_;
  const Subgraph& graph_;
  const Progress& progress_;
  std::vector<TensorId> inputs_;
  std::vector<TensorId> outputs_;
  std::map<TensorId, Shape> shapes_;
  bool keepsUnreadInputs_ = false;
};

}  // namespace

ModelPtr convertGraphDef(const Model& graph, const ConversionEnds& ends, const Format* format,
                         const Progress& progress) {
  return std::make_shared<const Model>(GraphConverter(graph, ends, progress).convert(format));
}

}  // namespace flatlens
