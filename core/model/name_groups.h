#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/model.h"

namespace flatlens {

/// The operators whose names share a prefix, such as "decoder/layer_3".
struct NameGroup {
  std::string name;  ///< what it adds to its parent's path; it may hold slashes
  std::string path;  ///< identifies the group within its subgraph, also across edits
  int parent = -1;
  std::vector<int> children;          ///< in the order of their first operators
  std::vector<OperatorId> operators;  ///< those in no child, in the order of execution
  int operatorCount = 0;              ///< with those of all descendants
  int firstPosition = 0;              ///< of its first operator, in `Subgraph::order`
  bool isRepeat = false;              ///< its children repeat the group before it
};

/// The hierarchy of a subgraph's operators by name. Every group but the root has two members or more, each an
/// operator or a group, and leaves out some of its parent's operators.
class NameGroups {
 public:
  /// It has an empty path. A group's index is above its parent's.
  static constexpr int root = 0;

  explicit NameGroups(const Subgraph& subgraph);

  /// Puts neighbours that are numbered alike and have the same operators, but for the first, into one group.
  NameGroups withRepeatsGrouped(const Subgraph& subgraph) const;

  int size() const { return static_cast<int>(groups_.size()); }
  const NameGroup& operator[](int index) const { return groups_[index]; }
  /// -1 when there is none.
  int find(std::string_view path) const;
  /// The innermost; the root for an id that names nothing.
  int groupOf(OperatorId op) const;
  /// Its own operators and its descendants'.
  std::vector<OperatorId> allOperators(int group) const;

 private:
  void copyFrom(const NameGroups& source, int group, int parent, const Subgraph& subgraph);

  std::vector<NameGroup> groups_;
  std::vector<int> groupOfOperator_;
};

/// The name of the operator's first output. Converters join the names of fused operators with ";": this is the first.
std::string_view operatorName(const Subgraph& subgraph, const Operator& op);

}  // namespace flatlens
