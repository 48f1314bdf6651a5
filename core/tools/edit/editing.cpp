#include "core/tools/edit/editing.h"

extern "C" {
#include <b64/cdecode.h>
}

#include "core/base/base64.h"
#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/tools/edit/edit_references.h"

namespace flatlens {
namespace {

constexpr std::string_view inlinePrefix = "base64:";

/// What "[SAMPLES]" stands for.
constexpr std::string_view sampleFlags =
    "[--input FILE]... [--random SEED] [--mean M] [--std S] [--layout L] [--bgr] [--sample-rate HZ] [--front-end FILE] "
    "[--stride N] [--hop N] [--stored] [--stream] [--text TEXT] [--tokenizer FILE]";

/// What `EditVerb::arguments` says.
struct Usage {
  size_t fewest = 0;
  size_t most = 0;
  std::map<std::string_view, bool> flags;  ///< whether each takes a value

  explicit Usage(std::string_view text) {
    std::vector<std::string_view> words = split(text, ' ');
    if (std::erase(words, "[SAMPLES]") > 0) std::ranges::copy(split(sampleFlags, ' '), std::back_inserter(words));
    bool optional = false;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string_view word = words[i];
      if (word.starts_with("[--")) {
        const bool takesValue = word.find(']') == std::string_view::npos;
        flags[word.substr(1, word.find(']') - 1)] = takesValue;
        i += takesValue;
        continue;
      }
      optional |= word.starts_with('[');
      fewest += !optional;
      most = word.ends_with("...") ? SIZE_MAX : most + 1;
    }
  }
};

}  // namespace

Editing::Editing(Model& model, const Model& before, const Edit& edit, const EditVerb& verb)
    : model(model), before(before), edit_(edit) {
  const Usage usage(verb.arguments);
  std::vector<Argument> withFlags;
  for (size_t word = 1; word < edit.words.size(); ++word) {
    const auto flag = usage.flags.find(edit.words[word]);
    if (flag == usage.flags.end()) {
      arguments_.push_back({word, {}});
      continue;
    }
    word += flag->second;
    require(word < edit.words.size(), "{} needs a value", flag->first);
    withFlags.push_back({word, flag->first});
  }
  plainCount_ = arguments_.size();
  require(plainCount_ >= usage.fewest && plainCount_ <= usage.most, "expected {}",
          trimmed(fmt::format("{} {}", verb.name, verb.arguments)));
  arguments_.insert(arguments_.end(), withFlags.begin(), withFlags.end());
}

std::vector<size_t> Editing::flagged(std::string_view flag) const {
  std::vector<size_t> numbers;
  for (size_t i = plainCount_; i < arguments_.size(); ++i)
    if (arguments_[i].flag == flag) numbers.push_back(i);
  return numbers;
}

std::optional<std::string> Editing::option(std::string_view flag) const {
  return has(flag) ? std::optional(text(flagged(flag).back())) : std::nullopt;
}

TensorRef Editing::tensor(size_t argument) {
  return std::get<TensorRef>(
      named.emplace_back(NamedEntity{arguments_[argument].word, findTensor(before, text(argument))}).entity);
}

TensorId Editing::operand(size_t argument, SubgraphId subgraph) {
  if (text(argument) == "none") return {};
  const TensorRef ref = tensor(argument);
  require(ref.subgraph == subgraph, "{} is not in {}", describe(before, ref), describe(model, subgraph));
  return ref.id;
}

OperatorRef Editing::op(size_t argument) {
  return std::get<OperatorRef>(
      named.emplace_back(NamedEntity{arguments_[argument].word, findOperator(before, text(argument))}).entity);
}

SubgraphId Editing::subgraph(size_t argument) {
  return std::get<SubgraphId>(
      named.emplace_back(NamedEntity{arguments_[argument].word, findSubgraph(before, text(argument))}).entity);
}

SubgraphId Editing::targetSubgraph() { return has("--in") ? subgraph(flagged("--in").back()) : model.mainSubgraph(); }

size_t Editing::position(size_t argument, size_t highest) const {
  const int64_t number = parseInteger(text(argument));
  require(number >= 0 && static_cast<size_t>(number) <= highest, "{} is not from 0 to {}", number, highest);
  return number;
}

Shape Editing::shape(size_t argument) const {
  Shape shape;
  for (const std::string_view item : listItems(text(argument))) {
    const int64_t size = parseInteger(item);
    shape.push_back(size == -1 ? -1 : toDimension(size));
  }
  require(std::ssize(shape) <= limits::rank, "a shape has at most {} axes", limits::rank);
  return shape;
}

Bytes Editing::file(size_t argument) const {
  const std::string& word = text(argument);
  if (!word.starts_with(inlinePrefix)) return readFile(word);
  const std::string_view code = std::string_view(word).substr(inlinePrefix.size());
  std::string content(code.size() + 1, '\0');
  base64_decodestate state;
  base64_init_decodestate(&state);
  content.resize(base64_decode_block(code.data(), static_cast<int>(code.size()), content.data(), &state));
  // The decoder passes over what is no Base64.
  Bytes bytes = Bytes::copyOf(content);
  const std::string again = inlineFile(bytes);
  require(again.starts_with(word) && again.find_first_not_of('=', word.size()) == std::string::npos,
          "what follows {} is not Base64", inlinePrefix);
  return bytes;
}

void Editing::note(const EntityRef& where, std::string_view text) {
  std::string subject;
  if (const auto* op = std::get_if<OperatorRef>(&where)) subject = describe(model, *op) + ": ";
  if (const auto* tensor = std::get_if<TensorRef>(&where)) subject = describe(model, *tensor) + ": ";
  notes.push_back({where, subject + std::string(text)});
}

std::vector<std::string_view> listItems(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('[') && text.ends_with(']')) text = trimmed(text.substr(1, text.size() - 2));
  std::vector<std::string_view> items = split(text, ',');
  for (std::string_view& item : items) item = trimmed(item);
  return items;
}

std::string inlineFile(const Bytes& content) { return std::string(inlinePrefix) + base64(content); }

}  // namespace flatlens
