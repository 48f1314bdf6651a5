#include "core/tools/export/summary.h"

#include "core/tools/export/model_tables.h"

namespace flatlens {
namespace {

std::string portsText(const Model& model, std::vector<TensorId> Subgraph::*side) {
  constexpr size_t mostListed = 4;
  if (model.subgraphs.size() == 0) return {};
  const Subgraph& subgraph = model.subgraphs[model.mainSubgraph()];
  const std::span<const TensorId> ports = subgraph.*side;
  std::vector<std::string> parts;
  for (const TensorId id : ports.first(std::min(ports.size(), mostListed)))
    if (const Tensor* tensor = subgraph.tensors.find(id)) parts.push_back(declaredArrayText(model, *tensor));
  if (ports.size() > mostListed) parts.push_back(fmt::format("and {} more", ports.size() - mostListed));
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace

ExportTable emptySummary() {
  using enum ExportTable::Kind;
  return {{{"model", "Model", LongText},
           {"stem"},
           {"format", "Format"},
           {"file_bytes", "Size", ByteSize},
           {"subgraphs"},
           {"operators", "Operators", Number},
           {"tensors"},
           {"parameters", "Parameters", Number},
           {"weight_bytes"},
           {"macs", "MACs", Number},
           {"arena_bytes", "Least arena", ByteSize},
           {"oldest_runtime", "Runtime"},
           {"micro", "Micro"},
           {"errors", "Errors", Number},
           {"warnings", "Warnings", Number},
           {"inputs"},
           {"outputs"},
           {"failure"}}};
}

std::vector<std::string> summaryRow(ExportSubject& subject, const std::string& stem) {
  const Model& model = *subject.whole();
  const FitReport& fit = subject.fit();
  const Footprint& total = fit.footprint.total;
  size_t operators = 0, tensors = 0;
  for (const SubgraphId id : model.subgraphs.ids()) {
    operators += model.subgraphs[id].order.size();
    tensors += model.subgraphs[id].tensors.size();
  }
  const size_t errors = countErrors(subject.problems());
  const Dialect& dialect = model.dialect();
  return {subject.name(),
          stem,
          std::string(model.format->name),
          std::to_string(subject.origin().bytes.size()),
          std::to_string(model.subgraphs.size()),
          std::to_string(operators),
          std::to_string(tensors),
          std::to_string(total.parameters),
          std::to_string(total.weightBytes),
          dialect.declaresShapes ? std::to_string(total.multiplyAccumulates) : "",
          fit.arena ? std::to_string(fit.arena->requiredBytes) : "",
          dialect.hasTargets ? oldestRuntimeText(fit.runtime) : "",
          dialect.hasTargets ? (countErrors(fit.microProblems) == 0 ? "yes" : "no") : "",
          dialect.canBeChecked ? std::to_string(errors) : "",
          dialect.canBeChecked ? std::to_string(subject.problems().size() - errors) : "",
          portsText(model, &Subgraph::inputs),
          portsText(model, &Subgraph::outputs),
          ""};
}

std::vector<std::string> failureRow(const std::string& name, const std::string& failure) {
  std::vector<std::string> row(emptySummary().columns.size());
  row.front() = name;
  row.back() = failure;
  return row;
}

}  // namespace flatlens
