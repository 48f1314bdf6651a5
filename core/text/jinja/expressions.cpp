#include "core/base/error.h"
#include "core/base/text.h"
#include "core/text/jinja/jinja.h"
#include "core/text/pattern.h"

namespace flatlens::jinja {
namespace {

Expression constant(const Value& value) {
  return [value](Scope&) { return value; };
}

std::string unquoted(std::string_view literal) {
  std::string text;
  for (size_t i = 1; i + 1 < literal.size(); ++i) {
    if (literal[i] != '\\') {
      text += literal[i];
      continue;
    }
    const size_t known = std::string_view("ntr\\'\"").find(literal[++i]);
    require(known != std::string_view::npos, "it has the escape \\{}, which flatlens does not know",
            printable(literal.substr(i, 1)));
    text += "\n\t\r\\'\""[known];
  }
  return text;
}

Value itemAt(const Value& subject, const Value& key) {
  if (subject.is_object())
    return key.is_string() && subject.contains(key) ? subject[key.get<std::string>()] : undefined();
  const Value items = itemsOf(subject);
  const int64_t index = !key.is_number_integer() ? -1
                        : key < 0                ? key.get<int64_t>() + std::ssize(items)
                                                 : key.get<int64_t>();
  return index >= 0 && index < std::ssize(items) ? items[index] : undefined();
}

Value sliceOf(const Value& subject, const Value& start, const Value& stop, const Value& stride) {
  const Value items = itemsOf(subject);
  const int64_t size = std::ssize(items), step = stride.is_null() ? 1 : stride.get<int32_t>();
  require(step != 0, "it slices with the step 0");
  const auto placed = [&](const Value& index, int64_t usual) {
    return index.is_null() ? usual
                           : std::clamp<int64_t>(index.get<int32_t>() + (index < 0 ? size : 0), -int64_t{step < 0},
                                                 size - int64_t{step < 0});
  };
  Value part = Value::array();
  for (int64_t i = placed(start, step > 0 ? 0 : size - 1), end = placed(stop, step > 0 ? size : -1);
       step > 0 ? i < end : i > end; i += step)
    part.push_back(items[i]);
  return subject.is_string() ? callBuiltin("join", Value::array({part}), Value::object()) : part;
}

}  // namespace

TagReader::TagReader(std::string_view text) {
  static const Pattern token(R"((?s)\w+|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[=!<>]=|//|\S)");
  for (const auto& [piece, isMatch] : token.cut(text))
    if (isMatch) tokens_.emplace_back(piece);
  require(tokens_.size() < 1000, "a tag is too long");
}

bool TagReader::takes(std::string_view token) {
  if (tokens_.empty() || tokens_.front() != token) return false;
  tokens_.pop_front();
  return true;
}

void TagReader::expect(std::string_view token) { require(takes(token), "'{}' is missing", token); }

void TagReader::expectEnd() const {
  if (!tokens_.empty()) fail("'{}' is out of place", printable(tokens_.front()));
}

std::string TagReader::name() {
  require(!tokens_.empty(), "a tag ends too soon");
  std::string token = std::move(tokens_.front());
  tokens_.pop_front();
  return token;
}

Expression TagReader::expression() {
  require(++depth_ < 40, "it is nested too deeply");
  Expression value = condition();
  if (takes("if")) {
    const Expression test = condition();
    const Expression other = takes("else") ? expression() : constant(undefined());
    value = [=](Scope& scope) { return (isTrue(test(scope)) ? value : other)(scope); };
  }
  --depth_;
  return value;
}

Expression TagReader::binary(size_t level) {
  static const std::vector<std::vector<std::string>> signs{
      {"or"}, {"and"}, {"==", "!=", "<", ">", "<=", ">=", "in", "not"}, {"+", "-"}, {"~"}, {"*", "//", "/", "%"}};
  if (level == signs.size()) return postfix(unary());
  if (level == 2 && takes("not")) return [inner = binary(level)](Scope& scope) { return !isTrue(inner(scope)); };
  Expression left = binary(level + 1);
  while (!tokens_.empty() && std::ranges::count(signs[level], tokens_.front()) > 0) {
    const std::string sign = name();
    if (sign == "not") expect("in");
    left = [sign, left, right = binary(level + 1)](Scope& scope) -> Value {
      const Value a = left(scope);
      if (sign == "or" || sign == "and") return isTrue(a) == (sign == "or") ? a : right(scope);
      return sign == "not" ? Value(!isTrue(operate("in", a, right(scope)))) : operate(sign, a, right(scope));
    };
  }
  return left;
}

Expression TagReader::unary() {
  if (!takes("-")) return primary();
  return [inner = primary()](Scope& scope) { return operate("-", 0, inner(scope)); };
}

Expression TagReader::primary() {
  const std::string token = name();
  if (token == "(") {
    Expression inner = expression();
    expect(")");
    return inner;
  }
  if (token == "[" || token == "{") {
    std::vector<std::pair<Expression, Expression>> items;
    for (; !takes(token == "[" ? "]" : "}"); takes(",")) {
      items.emplace_back().first = expression();
      if (token == "{") items.back().second = (expect(":"), expression());
    }
    return [items, isList = token == "["](Scope& scope) {
      Value made = isList ? Value::array() : Value::object();
      for (const auto& [first, second] : items)
        (isList ? made.emplace_back() : made[textOf(first(scope))]) = (isList ? first : second)(scope);
      return made;
    };
  }
  if (token.size() > 1 && (token[0] == '"' || token[0] == '\'')) return constant(unquoted(token));
  if (std::isdigit(static_cast<uint8_t>(token[0]))) return constant(parseInteger(token));
  if (const std::string word = lowerCase(token); word == "true" || word == "false" || word == "none")
    return constant(word == "none" ? Value() : Value(word == "true"));
  if (takes("(")) return call(token, {});
  return [token](Scope& scope) { return itemAt(scope.variables, token); };
}

Expression TagReader::call(const std::string& function, std::vector<Expression> arguments) {
  std::map<std::string, Expression> named;
  for (; !takes(")"); takes(","))
    if (tokens_.size() > 1 && tokens_[1] == "=") {
      const std::string key = name();
      expect("=");
      named[key] = expression();
    } else {
      arguments.push_back(expression());
    }
  return [=](Scope& scope) {
    Value values = Value::array(), namedValues = Value::object();
    for (const Expression& each : arguments) values.push_back(each(scope));
    for (const auto& [key, each] : named) namedValues[key] = each(scope);
    return callBuiltin(function, values, namedValues);
  };
}

Expression TagReader::subscript(const Expression& subject) {
  std::vector parts{constant(nullptr)};
  while (!takes("]"))
    if (takes(":"))
      parts.push_back(constant(nullptr));
    else
      parts.back() = expression();
  if (parts.size() == 1) return [=](Scope& scope) { return itemAt(subject(scope), parts[0](scope)); };
  parts.resize(3, constant(nullptr));
  return [=](Scope& scope) { return sliceOf(subject(scope), parts[0](scope), parts[1](scope), parts[2](scope)); };
}

Expression TagReader::postfix(Expression subject) {
  const auto bare = [&](const std::string& function) {
    if (!takes("(")) tokens_.emplace_front(")");
    return call(function, {subject});
  };
  while (true)
    if (takes("[")) {
      subject = subscript(subject);
    } else if (takes("|")) {
      subject = bare(name());
    } else if (takes(".")) {
      const std::string member = name();
      subject = takes("(") ? call(member, {subject}) : [=](Scope& scope) { return itemAt(subject(scope), member); };
    } else if (takes("is")) {
      const bool isNegated = takes("not");
      subject = [isNegated, test = bare("is " + lowerCase(name()))](Scope& scope) {
        return isTrue(test(scope)) != isNegated;
      };
    } else {
      return subject;
    }
}

}  // namespace flatlens::jinja
