#pragma once

#include <deque>
#include <functional>

#include <nlohmann/json.hpp>

// The part of the Jinja language that chat templates use. Anything else is refused by name.
namespace flatlens::jinja {

using Value = nlohmann::ordered_json;

/// The variables of one rendering. What is not defined is a discarded value.
struct Scope {
  Value variables;
  int64_t stepsLeft = 1'000'000;

  void step();
};

using Expression = std::function<Value(Scope&)>;

inline Value undefined() { return Value::value_t::discarded; }
bool isTrue(const Value& value);
/// As Python prints it.
std::string textOf(const Value& value);
/// The items of a list, the keys of a map, or the characters of a text.
Value itemsOf(const Value& value);
/// A filter, a test, a method or a function, whose subject is the first argument. Fails for an unknown one.
Value callBuiltin(const std::string& name, const Value& arguments, const Value& named);
Value operate(const std::string& sign, const Value& a, const Value& b);

/// Reads the inside of one tag.
class TagReader {
 public:
  explicit TagReader(std::string_view text);

  /// Takes the next word or sign if it is that one.
  bool takes(std::string_view token);
  void expect(std::string_view token);
  std::string name();
  Expression expression();
  /// Without a trailing `if`, which a loop keeps for itself.
  Expression condition() { return binary(0); }
  void expectEnd() const;

 private:
  Expression binary(size_t level);
  Expression unary();
  Expression primary();
  Expression postfix(Expression subject);
  Expression subscript(const Expression& subject);
  Expression call(const std::string& function, std::vector<Expression> arguments);

  std::deque<std::string> tokens_;
  int depth_ = 0;
};

/// As Hugging Face renders chat templates: with trim_blocks and lstrip_blocks.
std::string render(std::string_view source, Value variables);

}  // namespace flatlens::jinja
