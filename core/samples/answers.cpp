#include "core/samples/answers.h"

#include <charconv>
#include <filesystem>
#include <set>

#include "core/base/file_window.h"
#include "core/base/text.h"
#include "core/samples/csv_rows.h"

namespace flatlens {
namespace {

namespace fs = std::filesystem;

std::optional<double> asNumber(std::string text) {
  std::ranges::replace(text, ',', '.');
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && std::isfinite(number) ? std::optional(number)
                                                                                           : std::nullopt;
}

/// "Great white shark" and "great_white_shark" are one class.
std::string classKey(std::string_view name) {
  std::string key = lowerCase(trimmed(name));
  std::ranges::replace(key, '_', ' ');
  return std::string(trimmed(key));
}

/// Finds a folder's samples by their paths, with or without leading folders or the extension.
class SampleIndex {
 public:
  explicit SampleIndex(const SampleFolder& folder) {
    for (size_t i = 0; i < folder.names.size(); ++i) {
      const fs::path name = folder.names[i];
      for (const std::string& key :
           std::set<std::string>{name.generic_string(), name.filename().generic_string(), name.stem().generic_string()})
        samples_.emplace(key, i);
    }
  }

  std::optional<size_t> find(std::string path) const {
    std::ranges::replace(path, '\\', '/');
    for (size_t start = 0; samples_.count(path) != 1; path.erase(0, start + 1))
      if (start = path.find('/'); start == std::string::npos) return std::nullopt;
    return samples_.find(path)->second;
  }

 private:
  std::multimap<std::string, size_t> samples_;
};

/// The column that a heading names, or else the only one that is left.
size_t answerColumn(const std::vector<CsvRow>& rows, std::optional<size_t> fileColumn) {
  const std::vector<std::string>& heading = rows.front().cells;
  for (const std::string_view word : {"label", "class", "target", "answer", "truth", "category"})
    for (size_t column = 0; column < heading.size(); ++column)
      if (column != fileColumn && lowerCase(heading[column]).find(word) != std::string::npos) return column;
  require(rows.back().cells.size() <= (fileColumn ? 2 : 1),
          "it has several columns; give that of the answers the heading 'label'");
  return fileColumn == 0 ? 1 : 0;
}

}  // namespace

Answers::Answers(const SampleSet& samples, Request request) : request_(std::move(request)), source_(request_.path) {
  const SampleFolder* folder = samples.folder();
  if (!request_.labels.empty() && request_.outputs > 0) names_ = request_.labels.forClasses(classCount());
  if (folder && names_.empty()) findLabels(*folder);
  if (!source_.empty()) {
    if (isNpy(FileWindow(source_).read(0, 8)))
      useRows(rowsOfNpy(source_), samples.size());
    else
      useTable(source_, samples, true);
    return;
  }
  if (samples.answers()) {
    source_ = "the table's own column";
    useRows(*samples.answers(), samples.size());
  }
  if (!folder) return;
  std::vector<std::string> tables{fs::weakly_canonical(folder->root).string() + ".csv"};
  for (const std::string& name : folder->strays)
    if (lowerCase(name).ends_with(".csv") || lowerCase(name).ends_with(".tsv"))
      tables.push_back(folder->root + '/' + name);
  for (const char* name : {"labels.csv", "truth.csv", "answers.csv"})
    tables.push_back(fs::weakly_canonical(folder->root).replace_filename(name).generic_string());
  for (const std::string& path : tables)
    if (fs::is_regular_file(path) && useTable(path, samples, false)) return;
  std::vector<std::string> subfolders;
  subfolders.reserve(folder->names.size());
  for (const std::string& name : folder->names)
    subfolders.push_back(name.find('/') < name.size() ? name.substr(0, name.find('/')) : "");
  source_ = "the sub-folders";
  if (std::ranges::count(subfolders, "") < std::ssize(subfolders)) useTexts(std::move(subfolders));
}

void Answers::findLabels(const SampleFolder& folder) {
  for (const char* name : {"labels.txt", "classes.txt", "../labels.txt", "../classes.txt"})
    if (const std::optional<Bytes> file = readIfPresent(folder.root + '/' + name); file && names_.empty())
      if (const Labels labels = labelLines(decodeText(*file)); std::ssize(labels.lines) == classCount())
        names_ = parseLabels(decodeText(*file)).forClasses(classCount());
}

void Answers::useRows(const RowSource& rows, int64_t count) {
  require(rows.rows() == count, "{} has {} answers for {}", source_, rows.rows(), counted(count, "sample"));
  const int64_t width = elementCount(rows.rowShape());
  if (rows.type.element == ElementType::String && width == 1) {
    const Array all = rows.read(0, count);
    const std::vector<std::string_view> texts = all.strings();
    return useTexts({texts.begin(), texts.end()});
  }
  require(width == 1 || width == request_.outputs, "{} has {} numbers for each sample, but the model gives {}", source_,
          width, request_.outputs);
  const auto numbersOf = [rows, width](int64_t sample) {
    const Array row = rows.read(sample, 1);
    std::vector<double> numbers;
    for (int64_t i = 0; i < width; ++i) numbers.push_back(row.number(i));
    return numbers;
  };
  // One number is a class of several, and so are rows of zeros with a single 1.
  for (int64_t i = 0; i < count && areClasses_ && width == request_.outputs; ++i) {
    const std::vector<double> numbers = numbersOf(i);
    const int64_t ones = std::ranges::count(numbers, 1);
    areClasses_ = ones + std::ranges::count(numbers, 0) == width && (width == 1 || ones == 1);
  }
  read_ = [=, offset = areClasses_ ? request_.classOffset : 0, isOneHot = areClasses_ && width > 1](int64_t sample) {
    std::vector<double> numbers = numbersOf(sample);
    if (isOneHot) numbers = {static_cast<double>(std::ranges::max_element(numbers) - numbers.begin())};
    numbers.front() += offset;
    return numbers;
  };
}

bool Answers::useTable(const std::string& path, const SampleSet& samples, bool mustFit) {
  const std::string text = decodeText(readFile(path));
  std::vector<std::string_view> lines = split(text, '\n');
  std::erase_if(lines, [](std::string_view line) { return line.starts_with('#') || line.starts_with("sep="); });
  const std::vector<CsvRow> rows = within(path, [&] { return CsvTable(lines).rows; });
  std::optional<size_t> fileColumn;
  const SampleFolder* folder = samples.folder();
  const std::optional<SampleIndex> index = folder ? std::optional(SampleIndex(*folder)) : std::nullopt;
  const auto sampleOf = [&](const CsvRow& row, size_t column) {
    return column < row.cells.size() ? index->find(row.cells[column]) : std::nullopt;
  };
  size_t most = 0;
  for (size_t column = 0; index && !rows.empty() && rows.back().cells.size() > 1 && column < rows.back().cells.size();
       ++column) {
    std::set<std::optional<size_t>> named{std::nullopt};
    for (const CsvRow& row : rows) named.insert(sampleOf(row, column));
    if (named.size() - 1 > most) std::tie(most, fileColumn) = std::pair(named.size() - 1, column);
  }
  if (!fileColumn && !mustFit) return false;
  source_ = path;
  within(path, [&] {
    require(!rows.empty(), "it has no answers");
    const size_t column = answerColumn(rows, fileColumn);
    const auto answerOf = [&](const CsvRow& row) { return column < row.cells.size() ? row.cells[column] : ""; };
    std::vector<std::string> texts(samples.size());
    if (!fileColumn) {
      const bool hasHeading = rows.size() == texts.size() + 1 && !asNumber(answerOf(rows.front()));
      require(!folder || rows.back().cells.size() == 1, "it names no file of {}", folder ? folder->root : "");
      require(rows.size() - hasHeading == texts.size(), "it has {} answers for {}", rows.size(),
              counted(texts.size(), "sample"));
      std::ranges::transform(std::span(rows).subspan(hasHeading), texts.begin(), answerOf);
    }
    for (const CsvRow& row : rows)
      if (const std::optional<size_t> sample = fileColumn ? sampleOf(row, *fileColumn) : std::nullopt) {
        require(texts[*sample].empty() || texts[*sample] == answerOf(row), "it has two answers for {}",
                printable(samples.name(*sample)));
        texts[*sample] = answerOf(row);
      }
    useTexts(std::move(texts));
  });
  return true;
}

void Answers::useTexts(std::vector<std::string> texts) {
  std::set<std::string> distinct(texts.begin(), texts.end());
  distinct.erase("");
  const bool areNumbers =
      std::ranges::all_of(distinct, [](const std::string& text) { return asNumber(text).has_value(); });
  if (names_.empty() && request_.sortsClasses) {
    require(std::ssize(distinct) == classCount(), "there are {} names of classes, but the model has {} classes",
            distinct.size(), classCount());
    names_.assign(distinct.begin(), distinct.end());
  }
  require(areNumbers || !names_.empty(),
          "the model does not say which class '{}' is; give --labels FILE, or --sorted-classes if it was trained on "
          "them in alphabetical order",
          areNumbers ? "" : printable(*distinct.rbegin()));
  std::multimap<std::string, double> classes;
  for (size_t i = 0; i < names_.size(); ++i) classes.emplace(classKey(names_[i]), i);
  const bool byName = !areNumbers || std::ranges::all_of(distinct, [&](const std::string& text) {
    return classes.contains(classKey(text));
  });
  areClasses_ = byName || request_.outputs != 1 || std::ranges::all_of(distinct, [](const std::string& text) {
                  return asNumber(text) == 0 || asNumber(text) == 1;
                });
  read_ = [=, texts = std::move(texts), source = source_,
           offset = request_.classOffset](int64_t sample) -> std::vector<double> {
    const std::string& text = texts[sample];
    require(!text.empty(), "there is no answer for it in {}", source);
    if (!byName) return {*asNumber(text) + offset};
    const size_t count = classes.count(classKey(text));
    require(count == 1, "{} of the labels is '{}'", count == 0 ? "none" : "more than one", printable(text));
    return {classes.find(classKey(text))->second};
  };
}

std::vector<double> Answers::of(int64_t sample) const {
  std::vector<double> numbers = read_(sample);
  const double first = numbers.front();
  require(!areClasses_ || (first == std::floor(first) && first >= 0 && (request_.outputs == 0 || first < classCount())),
          "its answer is {}, but the model's classes are 0 to {}", first, classCount() - 1);
  return numbers;
}

}  // namespace flatlens
