#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

namespace flatlens {

/// Merges neighbours until no pair has a rank: the lowest rank first, and of equal ones the leftmost.
/// `merged(left, right)` gives an optional pair of the rank and the new symbol.
template <typename Symbol, typename Merged>
std::vector<Symbol> mergeNeighbours(const std::vector<Symbol>& first, Merged merged) {
  std::map<size_t, Symbol> symbols;
  for (const Symbol& symbol : first) symbols.emplace_hint(symbols.end(), symbols.size(), symbol);
  const auto mergeAt = [&](auto left) {
    return left == symbols.end() || std::next(left) == symbols.end() ? std::nullopt
                                                                     : merged(left->second, std::next(left)->second);
  };
  std::set<std::pair<double, size_t>> waiting;
  const auto offer = [&](auto left) {
    if (const auto merge = mergeAt(left)) waiting.emplace(merge->first, left->first);
  };
  for (auto each = symbols.begin(); each != symbols.end(); ++each) offer(each);
  while (!waiting.empty()) {
    const auto [rank, place] = waiting.extract(waiting.begin()).value();
    const auto left = symbols.find(place);
    const auto merge = mergeAt(left);
    if (!merge || merge->first != rank) continue;
    left->second = merge->second;
    symbols.erase(std::next(left));
    offer(left);
    if (left != symbols.begin()) offer(std::prev(left));
  }
  std::vector<Symbol> result;
  result.reserve(symbols.size());
  for (const auto& [place, symbol] : symbols) result.push_back(symbol);
  return result;
}

}  // namespace flatlens
