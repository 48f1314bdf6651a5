#include "core/model/name_groups.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/text.h"

namespace flatlens {
namespace {

/// Prefixes with more slashes than this make no groups, which bounds the cost of a name.
constexpr int deepestPrefix = 24;

struct Prefix {
  std::string_view path;
  int parent = -1;
  int operatorCount = 0;
  int largestChild = 0;
  int firstPosition = 0;
};

/// Every prefix that occurs, parents first.
class PrefixTree {
 public:
  std::vector<Prefix> prefixes{Prefix{}};

  /// Counts an operator in each prefix of its name, and returns the longest.
  int add(std::string_view name, int position) {
    size_t last = name.rfind('/');
    // Names from PyTorch end with a module, such as "torch.nn.Linear_fc", instead of an operator.
    if (name.find('.', last + 1) != std::string_view::npos) last = name.size();
    const int longest = last == std::string_view::npos ? 0 : indexOf(name.substr(0, last), position);
    for (int at = longest; at >= 0; at = prefixes[at].parent) {
      const int count = ++prefixes[at].operatorCount;
      if (at > 0)
        prefixes[prefixes[at].parent].largestChild = std::max(prefixes[prefixes[at].parent].largestChild, count);
    }
    return longest;
  }

 private:
  int indexOf(std::string_view path, int position) {
    if (const auto known = indices_.find(path); known != indices_.end()) return known->second;
    int parent = 0;
    size_t end = 0;
    for (int depth = 0; depth < deepestPrefix && end < path.size(); ++depth) {
      end = std::min(path.find('/', end + 1), path.size());
      const auto [entry, isNew] = indices_.try_emplace(path.substr(0, end), static_cast<int>(prefixes.size()));
      if (isNew) prefixes.push_back({.path = entry->first, .parent = parent, .firstPosition = position});
      parent = entry->second;
    }
    return parent;
  }

  std::unordered_map<std::string_view, int> indices_;
};

}  // namespace

std::string_view operatorName(const Subgraph& subgraph, const Operator& op) {
  const Tensor* output = op.outputs.empty() ? nullptr : subgraph.tensors.find(op.outputs.front());
  if (!output) return {};
  std::string_view name = output->name;
  name.remove_prefix(std::min(name.find_first_not_of(";^"), name.size()));
  return name.substr(0, name.find(';'));
}

/// PyTorch's exporter names a block by its class, with all the packages before that.
static std::string withoutPackages(std::string_view path) {
  std::vector<std::string_view> parts = split(path, '/');
  for (std::string_view& part : parts)
    if (const size_t dot = part.rfind('.'); std::ranges::count(part, '.') >= 2 && dot + 1 < part.size() &&
                                            std::isupper(static_cast<uint8_t>(part[dot + 1])))
      part.remove_prefix(dot + 1);
  return fmt::to_string(fmt::join(parts, "/"));
}

NameGroups NameGroups::withRepeatsGrouped(const Subgraph& subgraph) const {
  NameGroups grouped = *this;
  grouped.groups_.clear();
  grouped.copyFrom(*this, root, -1, subgraph);
  return grouped;
}

void NameGroups::copyFrom(const NameGroups& source, int group, int parent, const Subgraph& subgraph) {
  constexpr size_t fewestRepeats = 3;
  constexpr int smallestBlock = 8;
  const auto add = [&](NameGroup added, int under) {
    added.parent = under;
    added.children.clear();
    if (under >= 0) groups_[under].children.push_back(size());
    for (const OperatorId op : added.operators) groupOfOperator_[op.value] = size();
    groups_.push_back(std::move(added));
    return size() - 1;
  };
  const auto stem = [&](int index) {
    return std::string_view(source[index].name).substr(0, source[index].name.find_last_not_of("0123456789") + 1);
  };
  const auto areAlike = [&](int a, int b) {
    const auto typeOf = [&](OperatorId op) -> const std::string& { return subgraph.operators[op].type(); };
    return source[a].operatorCount >= smallestBlock && source[a].operatorCount == source[b].operatorCount &&
           stem(a) == stem(b) && std::ranges::equal(source.allOperators(a), source.allOperators(b), {}, typeOf, typeOf);
  };
  const int own = add(source[group], parent);
  const std::vector<int>& children = source[group].children;
  for (size_t first = 0, end = 0; first < children.size(); first = end) {
    for (end = first + 1; end < children.size() && areAlike(children[first], children[end]);) ++end;
    copyFrom(source, children[first], own, subgraph);
    const NameGroup& shown = source[children[first]];
    const auto repeats = static_cast<int>(end - first - 1);
    const int holder = end - first <= fewestRepeats ? own
                                                    : add({.name = fmt::format("{} more like {}", repeats, shown.name),
                                                           .path = shown.path + " repeated",
                                                           .operatorCount = repeats * shown.operatorCount,
                                                           .firstPosition = source[children[first + 1]].firstPosition,
                                                           .isRepeat = true},
                                                          own);
    for (size_t i = first + 1; i < end; ++i) copyFrom(source, children[i], holder, subgraph);
  }
}

NameGroups::NameGroups(const Subgraph& subgraph) : groups_(1), groupOfOperator_(subgraph.operators.idLimit(), root) {
  PrefixTree tree;
  std::vector<int> prefixAt(subgraph.order.size());
  for (size_t i = 0; i < prefixAt.size(); ++i)
    prefixAt[i] = tree.add(operatorName(subgraph, subgraph.operators[subgraph.order[i]]), static_cast<int>(i));

  groups_[root].operatorCount = static_cast<int>(subgraph.order.size());
  std::vector<int> groupOfPrefix(tree.prefixes.size(), root);
  std::vector<size_t> nameStart(1, 0);
  for (size_t i = 1; i < tree.prefixes.size(); ++i) {
    const Prefix& prefix = tree.prefixes[i];
    const int parent = groupOfPrefix[i] = groupOfPrefix[prefix.parent];
    if (prefix.operatorCount == groups_[root].operatorCount) {
      nameStart[root] = prefix.path.size() + 1;
      continue;
    }
    if (prefix.operatorCount < 2 || prefix.largestChild == prefix.operatorCount) continue;
    groupOfPrefix[i] = size();
    groups_[parent].children.push_back(size());
    groups_.push_back({.name = withoutPackages(prefix.path.substr(nameStart[parent])),
                       .path = std::string(prefix.path),
                       .parent = parent,
                       .operatorCount = prefix.operatorCount,
                       .firstPosition = prefix.firstPosition});
    nameStart.push_back(prefix.path.size() + 1);
  }
  for (size_t i = 0; i < prefixAt.size(); ++i) {
    const OperatorId op = subgraph.order[i];
    groupOfOperator_[op.value] = groupOfPrefix[prefixAt[i]];
    groups_[groupOfOperator_[op.value]].operators.push_back(op);
  }
}

int NameGroups::find(std::string_view path) const {
  const auto found = std::ranges::find(groups_, path, &NameGroup::path);
  return found == groups_.end() ? -1 : static_cast<int>(found - groups_.begin());
}

int NameGroups::groupOf(OperatorId op) const {
  return static_cast<size_t>(op.value) < groupOfOperator_.size() ? groupOfOperator_[op.value] : root;
}

std::vector<OperatorId> NameGroups::allOperators(int group) const {
  std::vector<OperatorId> operators = groups_[group].operators;
  for (const int child : groups_[group].children) std::ranges::copy(allOperators(child), std::back_inserter(operators));
  return operators;
}

}  // namespace flatlens
