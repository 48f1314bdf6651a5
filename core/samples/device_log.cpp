#include "core/samples/device_log.h"

#include <charconv>
#include <regex>

#include "core/base/text.h"
#include "core/model/references.h"
#include "core/samples/dump_names.h"
#include "core/samples/tensor_values.h"

namespace flatlens {
namespace {

using LogWords = std::vector<std::string>;

/// std::regex recurses for each character, so it sees only the start of a line.
constexpr size_t longestHeading = 300;

/// Without colours, and without the timestamps and tags of terminals, Arduino, ESP-IDF, Zephyr and logcat.
std::string withoutLogPrefix(std::string line) {
  for (size_t at = 0; (at = line.find("\x1b[", at)) != std::string::npos;)
    line.erase(at, line.find_first_of("mKJH", at) - at + 1);
  static const std::regex prefix(
      R"(^\s*(?:\[[-\d\sT:./,]*\d[:.]\d[\d\s:.,]*Z?\](?!\s*$)|\[\s*\d+\s*m?s?\](?=\s*[A-Za-z\[])|(?:[\d-]{5,10}[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?Z?(?:\s*->|:)?)"
      R"(|[IWEDV] \(\d+\) [\w.-]+:|<(?:inf|dbg|wrn|err)> [\w.-]+:|\d+\s+\d+ [IWEDV] [\w.-]+\s*:|\[[A-Za-z][^\]]*\]:?|(?:INFO|DEBUG):))");
  for (std::smatch match;
       std::regex_search(line.cbegin(), line.cbegin() + std::min(line.size(), longestHeading), match, prefix);)
    line.erase(0, match.length());
  return std::string(trimmed(line));
}

bool isHexDigits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::optional<double> decimalIn(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  const std::string_view rest(end, word.end());
  // TFLite Micro's own printf writes 1.25*2^-3.
  if (const std::optional<double> power = rest.starts_with("*2^") ? decimalIn(rest.substr(3)) : std::nullopt)
    return number * std::exp2(*power);
  return error == std::errc() && (rest.empty() || (rest == "f" && word.find('.') < word.size())) ? std::optional(number)
                                                                                                 : std::nullopt;
}

/// Nothing unless the text is only numbers.
std::optional<LogWords> numberWords(std::string_view text) {
  std::string plain = lowerCase(text.substr(0, text.find(" |")));
  std::ranges::replace_if(
      plain, [](char letter) { return std::string_view(",;[]{}\t").find(letter) != std::string_view::npos; }, ' ');
  LogWords words;
  for (const std::string_view word : split(plain, ' ')) {
    if (word == "..." || word == "\u2026") break;
    if (word.empty()) continue;
    const bool isHex = word.starts_with("0x") ? isHexDigits(word.substr(2)) : isHexDigits(word) && word.size() % 2 == 0;
    if (!isHex && !decimalIn(word)) return std::nullopt;
    words.emplace_back(word);
  }
  return words;
}

struct LogBlock {
  TensorRef tensor;
  size_t line;
  int64_t first = 0;
  LogWords words;

  /// Hex without 0x has words of one width, with letters or leading zeros among them.
  bool hasEvenWords() const {
    return std::ranges::all_of(words, [&](const std::string& word) {
      return isHexDigits(word) && word.size() % 2 == 0 && (word.size() == words[0].size() || words[0].size() > 8);
    });
  }
  bool showsHex() const {
    return hasEvenWords() && std::ranges::any_of(words, [](const std::string& word) {
             return word[0] == '0' || word.find_first_of("abcdef") < word.size();
           });
  }
};

/// Its numbers as elements of the tensor, or as FLOAT64 where they are the real values of a quantized one.
Array elementsOf(const LogBlock& block, const Tensor& tensor, bool logUsesBareHex) {
  const size_t size = elementSize(tensor.type);
  require(holdsRealValues(tensor.type), "a log cannot give {} values", tensor.type);
  const auto flatOf = [&](const std::string& bytes) {
    return Array({tensor.type, {toDimension(bytes.size() / size)}}, Bytes::copyOf(bytes));
  };
  if ((logUsesBareHex && block.hasEvenWords()) || block.words[0].starts_with("0x")) {
    const bool areBytes = std::ranges::all_of(
        block.words, [](const std::string& word) { return word.size() == (word.starts_with("0x") ? 4 : 2); });
    std::string bytes;
    for (std::string_view word : block.words) {
      const bool isMarked = word.starts_with("0x");
      word.remove_prefix(isMarked ? 2 : 0);
      require(isHexDigits(word), "it mixes hex and decimal numbers");
      // A word wider than an element is its sign extended, or else a run of bytes.
      const bool isRun =
          areBytes || (!isMarked && word.size() > 2 * size && (block.words.size() == 1 || word.size() > 8));
      for (size_t at = 0, step = isRun ? 2 : word.size(); at < word.size(); at += step) {
        uint64_t bits = 0;
        std::from_chars(&word[at], &word[at] + step, bits, 16);
        bytes.append(reinterpret_cast<const char*>(&bits), isRun ? 1 : size);
      }
    }
    return flatOf(bytes);
  }
  std::vector<double> numbers;
  bool areWhole = isInteger(tensor.type);
  for (const std::string& word : block.words) {
    const std::optional<double> number = decimalIn(word);
    require(number.has_value(), "it mixes hex and decimal numbers");
    numbers.push_back(*number);
    areWhole &= word.find_first_not_of("+-0123456789") == std::string::npos;
  }
  const Shape flat{toDimension(numbers.size())};
  if (isQuantizedType(tensor.type) && tensor.quantization.isAffine() && !areWhole) return Array::of(flat, numbers);
  // Signed bytes are often printed as unsigned ones.
  if (tensor.type == ElementType::Int8 && std::ranges::min(numbers) >= 0 && std::ranges::max(numbers) <= 255)
    for (double& number : numbers) number -= number > 127 ? 256 : 0;
  return fromStoredNumbers(Array::of(flat, numbers), tensor).value;
}

class LogParser {
 public:
  explicit LogParser(const Model& model) : model_(model), names_(model) {}

  TensorDump parse(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) readLine(withoutLogPrefix(std::string(line)));
    std::erase_if(blocks_, [](const LogBlock& block) { return block.words.empty(); });
    if (blocks_.empty()) useUnnamed();
    const bool usesBareHex = std::ranges::any_of(blocks_, &LogBlock::showsHex);
    for (const LogBlock& block : blocks_)
      within(fmt::format("line {}: {}", block.line, describe(model_, block.tensor)),
             [&] { add(block, elementsOf(block, model_[block.tensor], usesBareHex)); });
    endInvocation();
    return std::move(dump_);
  }

 private:
  /// "Output tensor 0", "input 'x'" and "conv out" name a tensor by their last words.
  std::optional<TensorRef> tensorNamed(std::string name) const {
    static const std::regex port(R"((in|out)puts?(?: tensor| data| values)?[ (#]*(\d+)?\)?)", std::regex::icase);
    std::erase_if(name, [](char letter) { return letter == '\'' || letter == '"'; });
    while (true) {
      if (const std::optional<TensorRef> tensor = names_.find(name); tensor && !decimalIn(name)) return tensor;
      if (std::smatch match; std::regex_match(name, match, port))
        return names_.find(lowerCase(match.str(1)) + "put" + match.str(2));
      if (const std::string lower = lowerCase(name); lower.starts_with("tensor ")) return names_.find(name.substr(7));
      if (name.find(' ') == std::string::npos) return std::nullopt;
      name.erase(0, name.find(' ') + 1);
    }
  }

  void readLine(const std::string& line) {
    static const std::regex dumpOffset(R"(^(?:(?:0x)?[0-9a-fA-F]{4,8}:\s|[0-9a-fA-F]{8}  ))");
    static const std::regex heading(
        R"(^(.*?)\s*(?:\[(\d{1,9})(?:(?:\.\.|:|-)\d+)?\])?\s*(?:\([^)]*[A-Za-z,][^)]*\))?\s*(?:=|:(?=\s|$|-|\[|\{|0x)))");
    ++line_;
    const std::string start = line.substr(0, longestHeading);
    std::smatch match;
    const size_t skipped = std::regex_search(start, match, dumpOffset) ? match.length() : 0;
    if (const std::optional<LogWords> words = numberWords(std::string_view(line).substr(skipped))) {
      LogWords& to = isOpen_ ? blocks_.back().words : unnamed_;
      // A lone word such as "added" is no hex.
      if (words->size() != 1 || words->front().find_first_of("0123456789") != std::string::npos || !to.empty())
        to.insert(to.end(), words->begin(), words->end());
      return;
    }
    if (!std::regex_search(start, match, heading)) return;
    const std::optional<LogWords> words = numberWords(std::string_view(line).substr(match.length()));
    if (!words) return;
    const std::optional<TensorRef> tensor = tensorNamed(match[1]);
    if (tensor) blocks_.push_back({*tensor, line_, match[2].matched ? std::stoi(match[2]) : 0, *words});
    // "heap: 1234" interrupts a tensor, while a list under another name ends it.
    if (tensor || words->size() != 1) isOpen_ = tensor.has_value();
    if (!tensor && words->size() != 1 && std::ranges::count(dump_.ignored, printable(match.str(1))) == 0)
      dump_.ignored.push_back(printable(match.str(1)));
  }

  void useUnnamed() {
    const std::optional<TensorRef> output = names_.find("output");
    require(
        output && !unnamed_.empty() && dump_.ignored.empty(),
        "nothing in it is named after a tensor; print 'output_0:', 'tensor 5:' or a tensor's name before its values");
    blocks_.push_back({*output, 1, 0, std::move(unnamed_)});
    wraps_ = true;
  }

  void add(const LogBlock& block, const Array& elements) {
    const Tensor& tensor = model_[block.tensor];
    const bool isSized = !tensor.shape.empty() && std::ranges::count(tensor.shapeSignature, -1) == 0;
    const int64_t count = std::max<int64_t>(elementCount(tensor.shape), 1);
    require(wraps_ ? elements.size() % count == 0 || elements.size() < count
                   : !isSized || block.first + elements.size() <= count,
            "it has {} elements, but the log has {}", count, block.first + elements.size());
    for (int64_t i = 0; i < elements.size(); ++i) {
      const int64_t index = wraps_ ? i % count : block.first + i;
      if (known_[block.tensor].numbers.contains(index)) endInvocation();
      Known& known = known_[block.tensor];
      known.areReal |= elements.type() != tensor.type;
      known.numbers[index] = elements.number(i);
    }
  }

  void endInvocation() {
    auto& values = dump_.invocations.emplace_back();
    for (const auto& [ref, known] : std::exchange(known_, {})) {
      std::vector<double> numbers;
      for (const auto& [index, number] : known.numbers) {
        values[ref].indices.push_back(index);
        numbers.push_back(number);
      }
      const Array flat = Array::of({toDimension(numbers.size())}, numbers);
      values[ref].value = share(known.areReal ? flat : fromStoredNumbers(flat, model_[ref]).value);
    }
  }

  struct Known {
    std::map<int64_t, double> numbers;
    bool areReal = false;
  };

  const Model& model_;
  DumpNames names_;
  size_t line_ = 0;
  std::vector<LogBlock> blocks_;
  bool isOpen_ = false;  ///< lines of numbers go to the last block
  LogWords unnamed_;
  bool wraps_ = false;  ///< one list holds several invocations
  std::map<TensorRef, Known> known_;
  TensorDump dump_;
};

}  // namespace

TensorDump parseDeviceLog(std::string_view text, const Model& model) { return LogParser(model).parse(text); }

}  // namespace flatlens
