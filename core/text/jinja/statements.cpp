#include "core/base/error.h"
#include "core/base/text.h"
#include "core/text/jinja/jinja.h"
#include "core/text/pattern.h"

namespace flatlens::jinja {
namespace {

using Statement = std::function<void(Scope&, std::string& output)>;

class TemplateReader {
 public:
  explicit TemplateReader(std::string_view source) {
    static const Pattern tag(R"((?s)\{#.*?#\}|\{([{%])(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|.)*?(?:\}\}|%\}))");
    if (source.ends_with('\n')) source.remove_suffix(1);
    pieces_ = tag.cut(source);
  }

  /// Up to a tag that begins with one of those words, which `closing_` then goes on reading.
  Statement block(const std::vector<std::string_view>& ends, int depth = 0) {
    require(depth < 40, "it is nested too deeply");
    std::vector<Statement> statements;
    bool isClosed = false;
    while (!isClosed && next_ < pieces_.size()) {
      const auto [text, isTag] = pieces_[next_++];
      if (!isTag)
        statements.emplace_back([plain = trimmedText(next_ - 1)](Scope&, std::string& output) { output += plain; });
      if (!isTag || text[1] == '#') continue;
      TagReader tag(insideOf(text));
      if (text[1] == '{') {
        statements.emplace_back(
            [value = tag.expression()](Scope& scope, std::string& output) { output += textOf(value(scope)); });
        tag.expectEnd();
        continue;
      }
      word_ = tag.name();
      isClosed = std::ranges::count(ends, word_) > 0;
      if (isClosed)
        closing_ = tag;
      else
        statements.push_back(statement(tag, depth + 1));
    }
    require(isClosed || ends.empty(), "its {} is missing", ends.empty() ? "" : ends.back());
    return [statements](Scope& scope, std::string& output) {
      scope.step();
      require(output.size() < 1 << 24, "its text grows too long");
      for (const Statement& each : statements) each(scope, output);
    };
  }

 private:
  static std::string_view insideOf(std::string_view tag) {
    tag = tag.substr(2, tag.size() - 4);
    if (tag.starts_with('-') || tag.starts_with('+')) tag.remove_prefix(1);
    if (tag.ends_with('-') || tag.ends_with('+')) tag.remove_suffix(1);
    return tag;
  }

  /// Without the space that the tags beside it take away.
  std::string trimmedText(size_t index) const {
    std::string text(pieces_[index].text);
    const std::string_view before = index > 0 ? pieces_[index - 1].text : "{{}}",
                           after = index + 1 < pieces_.size() ? pieces_[index + 1].text : "{{}}";
    if (after[2] == '-') {
      text.erase(text.find_last_not_of(" \t\r\n") + 1);
    } else if (const size_t last = text.find_last_not_of(" \t");
               after[1] != '{' && after[2] != '+' && (last == std::string::npos ? index == 0 : text[last] == '\n')) {
      text.erase(last + 1);
    }
    if (before[before.size() - 3] == '-')
      text.erase(0, text.find_first_not_of(" \t\r\n"));
    else if (before[1] != '{' && before[before.size() - 3] != '+' && text.starts_with('\n'))
      text.erase(0, 1);
    return text;
  }

  Statement statement(TagReader& tag, int depth) {
    if (word_ == "if") return branch(tag, depth);
    if (word_ == "for") return loop(tag, depth);
    if (word_ == "set") return assignment(tag, depth);
    if (word_ == "generation") return block({"endgeneration"}, depth);
    // Macros render tools and the like. One that is called is refused then.
    require(word_ == "macro", "it has the tag '{}', which flatlens does not know", printable(word_));
    block({"endmacro"}, depth);
    return [](Scope&, std::string&) {};
  }

  Statement branch(TagReader tag, int depth) {
    const Expression test = tag.expression();
    tag.expectEnd();
    const Statement chosen = block({"elif", "else", "endif"}, depth);
    const Statement other = word_ == "elif"   ? branch(closing_, depth + 1)
                            : word_ == "else" ? block({"endif"}, depth)
                                              : [](Scope&, std::string&) {};
    return [=](Scope& scope, std::string& output) { (isTrue(test(scope)) ? chosen : other)(scope, output); };
  }

  Statement loop(TagReader& tag, int depth) {
    std::vector names{tag.name()};
    while (tag.takes(",")) names.push_back(tag.name());
    tag.expect("in");
    const Expression list = tag.condition();
    tag.expectEnd();
    return [=, body = block({"endfor"}, depth)](Scope& scope, std::string& output) {
      const Value items = itemsOf(list(scope));
      for (size_t i = 0; i < items.size(); ++i) {
        const Value outer = scope.variables;
        for (size_t k = 0; k < names.size(); ++k)
          scope.variables[names[k]] = names.size() == 1 ? items[i] : items[i].at(k);
        scope.variables["loop"] = {{"index", i + 1},
                                   {"index0", i},
                                   {"first", i == 0},
                                   {"last", i + 1 == items.size()},
                                   {"length", items.size()}};
        body(scope, output);
        // Only what is set within a namespace outlasts the round.
        const Value inner = std::exchange(scope.variables, outer);
        for (const auto& [name, value] : outer.items())
          if (value.is_object() && name != "loop" && std::ranges::count(names, name) == 0 && inner[name].is_object())
            scope.variables[name] = inner[name];
      }
    };
  }

  Statement assignment(TagReader& tag, int depth) {
    const std::string name = tag.name(), member = tag.takes(".") ? tag.name() : "";
    const Expression value = tag.takes("=") ? tag.expression() : [body = block({"endset"}, depth)](Scope& scope) {
      std::string text;
      body(scope, text);
      return Value(text);
    };
    tag.expectEnd();
    return [=](Scope& scope, std::string&) {
      Value result = value(scope);
      (member.empty() ? scope.variables[name] : scope.variables[name][member]) = std::move(result);
    };
  }

  std::vector<Pattern::Piece> pieces_;
  size_t next_ = 0;
  std::string word_;
  TagReader closing_{""};
};

}  // namespace

std::string render(std::string_view source, Value variables) {
  try {
    Scope scope{std::move(variables)};
    std::string output;
    TemplateReader(source).block({})(scope, output);
    return output;
  } catch (const Value::exception& error) {
    fail("{}", printable(error.what()));
  }
}

}  // namespace flatlens::jinja
