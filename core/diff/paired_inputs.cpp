#include "core/diff/paired_inputs.h"

#include <QDir>

#include "core/base/text.h"
#include "core/diff/error_stats.h"
#include "core/diff/value_conversion.h"
#include "core/model/references.h"

namespace flatlens {
namespace {

Both<EntryPoint> findEntryPoints(const Comparison& comparison, const std::string& key) {
  for (const ComparedModel& side : comparison.sides)
    require(side.model->format != Format::GraphDef, "{} is a GraphDef; convert it to .tflite to compare its values",
            side.name);
  const EntryPoint a =
      within(comparison.sides[SideA].name, [&] { return findEntryPoint(comparison.model(SideA), key); });
  const Model& b = comparison.model(SideB);
  const SubgraphId partner = comparison.matching.partner(SideA, a.subgraph);
  const auto signature = std::ranges::find(b.signatures, partner, &Signature::subgraph);
  if (partner && partner == b.mainSubgraph()) return {a, findEntryPoint(b)};
  if (partner && signature != b.signatures.end()) return {a, findEntryPoint(b, signature->key)};
  fail("{} has no entry point that matches {}", comparison.sides[SideB].name,
       describe(comparison.model(SideA), a.subgraph));
}

/// "[NAME=]FOLDER" as one argument for each of its files; nothing for any other argument.
std::optional<std::vector<std::string>> expandFolder(const std::string& argument) {
  const size_t pathStart = QFileInfo::exists(QString::fromStdString(argument)) ? 0 : argument.find('=') + 1;
  const QString path = QString::fromStdString(argument.substr(pathStart));
  if (!QFileInfo(path).isDir()) return std::nullopt;
  std::vector<std::string> arguments;
  for (const QFileInfo& file : QDir(path).entryInfoList(QDir::Files, QDir::Name))
    arguments.push_back(argument.substr(0, pathStart) + file.filePath().toStdString());
  require(!arguments.empty(), "the folder {} has no files", path.toStdString());
  return arguments;
}

}  // namespace

PairedInputs::PairedInputs(ComparisonPtr comparison, const std::string& signature, InputRequest request,
                           int64_t randomSamples)
    : comparison_(std::move(comparison)),
      entries_(findEntryPoints(*comparison_, signature)),
      request_(std::move(request)),
      size_(randomSamples) {
  for (size_t i = 0; i < request_.files.size(); ++i) {
    std::optional<std::vector<std::string>> files = expandFolder(request_.files[i]);
    if (!files) continue;
    require(folders_.empty() || size_ == std::ssize(*files),
            "the input folders hold {} and {} files, but must hold as many", size_, files->size());
    size_ = std::ssize(*files);
    folders_[i] = std::move(*files);
  }
}

InputRequest PairedInputs::requestFor(int64_t sample) const {
  InputRequest request = request_;
  for (const auto& [position, files] : folders_) request.files[position] = files[sample];
  if (request.randomSeed) *request.randomSeed += sample;
  return request;
}

Both<std::vector<ArrayPtr>> PairedInputs::load(int64_t sample, std::vector<std::string>& notes) const {
  Both<std::vector<ArrayPtr>> values;
  Both<std::string> failures;
  for (const Side side : bothSides) {
    try {
      InputSet set = gatherInputs(comparison_->model(side), entries_[side], requestFor(sample));
      values[side] = std::move(set.values);
      for (const std::string& note : set.notes) notes.push_back(fmt::format("{}: {}", side == SideA ? 'A' : 'B', note));
    } catch (const Error& error) {
      // Names or types that only the other model has are fine: its values are converted.
      failures[side] = error.what();
      values[side].resize(entries_[side].inputs.size());
    }
  }
  const SubgraphMatch& match = *comparison_->matching.find(SideA, entries_[SideA].subgraph);
  for (size_t a = 0; a < values[SideA].size(); ++a)
    if (const PortId b = match.inputs.partner(SideA, PortId(a)))
      share({a, static_cast<size_t>(b.value)}, values, notes);
  for (const Side side : bothSides)
    if (std::ranges::count(values[side], nullptr) > 0) fail("{}: {}", comparison_->sides[side].name, failures[side]);
  return values;
}

void PairedInputs::share(Both<size_t> ports, Both<std::vector<ArrayPtr>>& values,
                         std::vector<std::string>& notes) const {
  const auto ref = [&](Side side) { return entries_[side].inputs[ports[side]].tensor; };
  const auto tensor = [&](Side side) -> const Tensor& { return comparison_->model(side)[ref(side)]; };
  const auto value = [&](Side side) -> ArrayPtr& { return values[side][ports[side]]; };
  const auto converted = [&](Side from) -> ArrayPtr {
    const Tensor& to = tensor(opposite(from));
    ArrayPtr result = convertValue(comparison_->model(from), ref(from), value(from), to);
    if (!result || acceptsShape(to, result->shape())) return result;
    return sameLayout(to.shape, result->shape()) ? flatlens::share(result->reshaped(to.shape)) : nullptr;
  };

  const bool onlyBIsInteger = isInteger(tensor(SideB).type) && !isInteger(tensor(SideA).type);
  const Side lead = !value(SideA) || (value(SideB) && onlyBIsInteger) ? SideB : SideA;
  const Side other = opposite(lead);
  if (!value(lead)) return;
  // A float model keeps the precision of its own reading, if that rounds to the other's.
  if (const ArrayPtr rounded = converted(other); rounded && *rounded == *value(lead)) return;
  const std::string name = printable(entries_[lead].inputs[ports[lead]].name());
  if (ArrayPtr same = converted(lead)) {
    value(other) = std::move(same);
    if (!request_.files.empty())
      notes.push_back(
          fmt::format("{}: both models get the real values of {}'s reading", name, lead == SideA ? 'A' : 'B'));
  } else if (value(other)) {
    require(!request_.randomSeed, "the input {} is {} in A and {} in B, so they cannot get the same random values",
            name, expectedTypeText(tensor(SideA)), expectedTypeText(tensor(SideB)));
    notes.push_back(fmt::format("{}: the models take different arrays, so each reads the file for itself", name));
  }
}

}  // namespace flatlens
