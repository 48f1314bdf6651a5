#include "core/samples/sample_set.h"

#include <filesystem>

#include "core/base/file_window.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "core/samples/front_end.h"

namespace flatlens {
namespace {

Shape withoutOnes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// How many rows make one value of the input, and its shape.
std::optional<std::pair<int64_t, Shape>> rowsPerValue(const Shape& row, const Tensor& input, bool joinsRows) {
  if (acceptsShape(input, row)) return std::pair(1, row);
  Shape batch = row;
  batch.insert(batch.begin(), input.shape.empty() ? 1 : std::max(input.shape.front(), 1));
  if (acceptsShape(input, batch)) return std::pair(batch.front(), batch);
  const Shape have = withoutOnes(row), want = withoutOnes(input.shape);
  if (have == want) return std::pair(1, input.shape);
  if (joinsRows && !want.empty() && std::ranges::equal(have, std::span(want).subspan(1)))
    return std::pair(want.front(), input.shape);
  return std::nullopt;
}

RowSource columnsOf(const RowSource& table, int64_t first, int64_t count) {
  return {{table.type.element, {table.type.shape[0], toDimension(count)}}, [=](int64_t firstRow, int64_t rows) {
            const Array all = table.read(firstRow, rows);
            std::vector<double> numbers;
            for (int64_t i = 0; i < rows * count; ++i)
              numbers.push_back(all.number(i / count * table.type.shape[1] + first + i % count));
            return Array::of({toDimension(numbers.size())}, numbers);
          }};
}

}  // namespace

SampleSet::SampleSet(const Model& model, const EntryPoint& entry, SampleRequest request)
    : request_(std::move(request)) {
  require(request_.hop.value_or(1) >= 1, "the hop must be 1 or more");
  std::set<size_t> taken;
  for (const std::string& argument : request_.inputs.files)
    if (const auto name = splitInputArgument(argument).first; name) taken.insert(inputNamed(entry.inputs, *name));
  for (const std::string& argument : std::exchange(request_.inputs.files, {})) {
    const auto [name, path] = splitInputArgument(argument);
    size_t port = name ? inputNamed(entry.inputs, *name) : 0;
    while (!name && !taken.insert(port).second) ++port;
    if (!addFile(name.value_or(""), path, model, entry.inputs, port)) request_.inputs.files.push_back(argument);
  }
  for (const Source& source : sources_)
    require(source.size == size(), "the inputs hold {} and {} samples, but must hold as many", size(), source.size);
}

bool SampleSet::addFile(const std::string& name, const std::string& path, const Model& model,
                        std::span<const Port> ports, size_t port) {
  std::error_code absent;
  if (std::filesystem::is_directory(path, absent)) return addFolder(name, path), true;
  if (port >= ports.size() || !std::filesystem::is_regular_file(path, absent)) return false;
  const Tensor& input = model[ports[port].tensor];
  const Bytes start = FileWindow(path).read(0, 64);
  const std::string place = name.empty() && ports.size() > 1 ? fmt::format("input_{}", port) : name;
  if (isNpy(start)) return addRows(place, rowsOfNpy(path), input);
  if (isWav(start)) return addRecording(place, path, model, ports[port].tensor);
  if (isPicture(start) || hasRawExtension(path)) return false;
  if (request_.inputs.options.language && !isNpz(start)) return addLines(path), true;
  if (!isNpz(start)) return addTable(place, path, input);

  const Bytes content = readFile(path);
  const std::vector<NamedArray> arrays = within(path, [&] { return parseNpz(content); });
  if (arrays.size() == 1) return addRows(place, rowsOfArray(arrays.front().array), input);
  // gatherInputs says what is wrong with any other.
  if (arrays.size() != ports.size()) return false;
  std::vector<NamedArray> whole;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const bool isByPosition = arrays[i].name.starts_with("arr_") || arrays[i].name == fmt::format("input_{}", i);
    const TensorRef tensor = ports[isByPosition ? i : inputNamed(ports, arrays[i].name)].tensor;
    if (!addRows(referenceText(tensor), rowsOfArray(arrays[i].array), model[tensor]))
      whole.push_back({referenceText(tensor), arrays[i].array});
  }
  if (whole.size() == arrays.size()) return false;
  std::ranges::move(whole, std::back_inserter(request_.inputs.arrays));
  return true;
}

void SampleSet::addLines(const std::string& path) {
  std::vector<std::string> lines;
  for (const std::string text = decodeText(readFile(path)); const std::string_view line : split(text, '\n'))
    if (!trimmed(line).empty()) lines.emplace_back(trimmed(line));
  require(!lines.empty(), "{} has no text", path);
  sources_.push_back(
      {std::ssize(lines), [lines](int64_t sample, InputRequest& request) { request.text = lines[sample]; }});
}

void SampleSet::addFolder(const std::string& name, const std::string& path) {
  const auto folder = std::make_shared<const SampleFolder>(path, request_.notSample);
  if (!folder->strays.empty())
    notes_.push_back(fmt::format("passed over {} in {}, such as {}", counted(folder->strays.size(), "other file"), path,
                                 printable(folder->strays.front())));
  if (sources_.empty()) folder_ = folder;
  sources_.push_back(
      {std::ssize(folder->names), [folder, position = request_.inputs.files.size() + sources_.size(),
                                   prefix = name.empty() ? "" : name + '='](int64_t sample, InputRequest& request) {
         request.files.insert(request.files.begin() + std::min(position, request.files.size()),
                              prefix + folder->pathOf(sample));
       }});
}

bool SampleSet::addRows(const std::string& name, const RowSource& rows, const Tensor& input) {
  if (rows.rows() == 0 || (request_.splitting == Splitting::OnlyIfTooLarge && acceptsShape(input, rows.type.shape)))
    return false;
  const auto fit = rowsPerValue(rows.rowShape(), input, request_.splitting == Splitting::Stream);
  if (!fit || (fit->first >= rows.rows() && request_.splitting < Splitting::Samples)) return false;
  if (rows.rows() % fit->first != 0) {
    if (request_.splitting != Splitting::Stream || rows.rows() < fit->first) return false;
    notes_.push_back(fmt::format("the last {} do not fill an input", counted(rows.rows() % fit->first, "row")));
  }
  addWindows(name, rows, fit->second, fit->first, fit->first);
  return true;
}

bool SampleSet::addTable(const std::string& name, const std::string& path, const Tensor& input) {
  if (!holdsRealValues(input.type)) return false;
  const bool wantsSamples = request_.splitting >= Splitting::Samples;
  if (!wantsSamples && (std::ranges::count(input.shapeSignature, -1) > 0 || input.shape.empty())) return false;
  RowSource table;
  try {
    table = rowsOfTable(path);
  } catch (const Error&) {
    // It may still be one value in wrapped lines. If not, reading it as that tells what is wrong.
    return false;
  }
  const int64_t count = elementCount(input.shape), columns = table.type.shape[1];
  const auto isAnswers = [&](size_t column) {
    constexpr std::array<std::string_view, 4> titles{"label", "class", "target", "y"};
    return std::ssize(table.columnNames) == columns &&
           std::ranges::count(titles, lowerCase(table.columnNames[column])) > 0;
  };
  if (columns == count + 1 && (isAnswers(0) || isAnswers(count))) {
    answers_ = columnsOf(table, isAnswers(0) ? 0 : count, 1);
    table = columnsOf(table, isAnswers(0) ? 1 : 0, count);
  } else if (elementCount(table.type.shape) == count) {
    return false;
  }
  if (table.type.shape[1] == count) {
    table.type.shape.resize(1);
    table.type.shape.insert(table.type.shape.end(), input.shape.begin(), input.shape.end());
  }
  if (request_.inputs.options.textIsStored)
    table.read = [read = table.read, input](int64_t first, int64_t rows) {
      return fromStoredNumbers(read(first, rows), input).value;
    };
  if (addRows(name, table, input)) return true;
  require(!wantsSamples || table.rows() < 2,
          "{}: its rows have {} values, but {} takes {}. A first or last column of answers needs the heading 'label'",
          path, columns, expectedTypeText(input), count);
  return false;
}

bool SampleSet::addRecording(const std::string& name, const std::string& path, const Model& model, TensorRef ref) {
  const ValueFileOptions& options = request_.inputs.options;
  const FrontEnd* frontEnd = options.frontEnd.get();
  const Tensor& input = model[ref];
  const SoundFormat stated = soundFormatOf(model, ref);
  const int rate = frontEnd ? frontEnd->rate : options.sampleRate.value_or(stated.rate);
  const bool takesOneRow = stated.channels == 1 && withoutOnes(input.shape).size() == 1;
  if (request_.splitting < Splitting::Samples || (!frontEnd && (rate == 0 || !takesOneRow))) return false;

  const Bytes content = readFile(path);
  auto recording = std::make_shared<Recording>(within(path, [&] { return decodeRecording(content, rate); }));
  const int64_t length = frontEnd ? frontEnd->rowsFor(input) : elementCount(input.shape),
                step = request_.hop.value_or(length);
  if (sources_.empty()) recording_ = recording;
  firstEnd_ = static_cast<double>(frontEnd ? frontEnd->window + (length - 1) * frontEnd->stride : length) / rate;
  secondsEach_ = static_cast<double>(frontEnd ? step * frontEnd->stride : step) / rate;
  if (frontEnd) {
    notes_.push_back(frontEnd->text());
    addWindows(name, rowsOfArray(frontEnd->features(recording->samples, length)), input.shape, length, step);
    return true;
  }
  recording->samples.resize(std::max<size_t>(recording->samples.size(), length));
  const auto read = [recording, input](int64_t first, int64_t count) {
    return valueFromSamples(std::span(recording->samples).subspan(first, count), input);
  };
  addWindows(name, {{input.type, {toDimension(recording->samples.size())}}, read}, input.shape, length, step);
  return true;
}

void SampleSet::addWindows(const std::string& name, const RowSource& rows, const Shape& shape, int64_t length,
                           int64_t step) {
  sources_.push_back({(rows.rows() - length) / step + 1, [=](int64_t sample, InputRequest& request) {
                        request.arrays.push_back({name, rows.read(sample * step, length).reshaped(shape)});
                      }});
}

std::string SampleSet::name(int64_t sample) const {
  if (folder_) return folder_->names[sample];
  if (recording_) return fmt::format("{:.2f} s", secondsAt(sample));
  return isSequence() || request_.inputs.files.empty() ? fmt::format("row {}", sample) : request_.inputs.files.front();
}

int64_t SampleSet::find(std::string_view text) const {
  if (folder_)
    if (const auto found = std::ranges::find(folder_->names, text); found != folder_->names.end())
      return found - folder_->names.begin();
  require(
      !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos && parseInteger(text) < size(),
      "'{}' is neither the name of a sample nor a number below {}", printable(text), size());
  return parseInteger(text);
}

InputRequest SampleSet::request(int64_t sample) const {
  InputRequest request = request_.inputs;
  for (const Source& source : sources_) source.add(sample, request);
  if (request.randomSeed) *request.randomSeed += sample;
  return request;
}

bool keepsState(const Model& model) {
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    for (const TensorId tensor : subgraph.tensors.ids())
      if (subgraph.tensors[tensor].isVariable) return true;
    for (const OperatorId op : subgraph.order)
      if (opSpec(subgraph.operators[op]).has(Trait::OnVariable)) return true;
  }
  return false;
}

}  // namespace flatlens
