#pragma once

#include "core/tools/convert/graphdef/draft.h"

namespace flatlens::lowering {

/// A node's attributes. An absent one gives the fallback, and one of another kind fails.
class Attributes {
 public:
  explicit Attributes(const Operator& node) : bytes_(node.customOptions) {}

  int64_t integer(const char* name, int64_t fallback = 0) const;
  float real(const char* name, float fallback) const;
  bool flag(const char* name, bool fallback = false) const;
  std::string text(const char* name, std::string_view fallback = {}) const;
  std::vector<int64_t> integers(const char* name, std::vector<int64_t> fallback = {}) const;

 private:
  Bytes bytes_;
};

/// A node of the GraphDef, with its inputs already converted.
class Node : public Attributes {
 public:
  Node(Draft& draft, const Subgraph& graph, const Operator& node, Values inputs)
      : Attributes(node), draft(draft), graph_(graph), node_(node), inputs_(std::move(inputs)) {}

  Draft& draft;

  const std::string& type() const { return node_.type(); }
  size_t inputCount() const { return inputs_.size(); }
  /// These fail for an input that is missing, or is a list that nothing was written to.
  Value* input(size_t index) const;
  Values inputs() const;
  Value* floatInput(size_t index) const;
  const Array& constantInput(size_t index, std::string_view role) const;
  int64_t constantInteger(size_t index, std::string_view role) const;
  /// Also a list that nothing was written to.
  Value* listInput(size_t index) const;

  size_t outputCount() const;
  /// As the node's attributes give it.
  ElementType outputType(size_t index = 0) const;

 private:
  const Subgraph& graph_;
  const Operator& node_;
  Values inputs_;
};

/// How to compute some types of node with TFLite's operators.
struct NodeRule {
  std::string_view nodeTypes;  ///< between spaces
  /// Gives the first outputs of the node. `builtin` is the member below.
  Values (*lower)(const Node& node, std::string_view builtin);
  std::string_view builtin;
};

/// Null for a type without a rule. Constants, calls and control flow are the scope's own business.
const NodeRule* findNodeRule(std::string_view nodeType);

// Each file under rules/ has one family.
std::vector<NodeRule> audioNodeRules();
std::vector<NodeRule> layerNodeRules();
std::vector<NodeRule> listNodeRules();
std::vector<NodeRule> mathNodeRules();
std::vector<NodeRule> shapeNodeRules();

/// Zeros that can stand for a blank list at the start of a loop that leaves `written`.
Value* zeroedList(Draft& draft, const Value& blank, const Form& written);

}  // namespace flatlens::lowering
