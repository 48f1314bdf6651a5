#pragma once

#include <map>

#include "core/targets/target.h"
#include "core/tools/edit/edit.h"

namespace flatlens {

/// One edit under way: the model that its verb changes, and its arguments. Those without a flag are numbered from 0;
/// `flagged` gives the numbers of the others.
class Editing {
 public:
  /// Fails when the words do not fit the verb.
  Editing(Model& model, const Model& before, const Edit& edit, const EditVerb& verb);

  Model& model;
  const Model& before;
  std::vector<EditNote> notes;
  std::vector<NamedEntity> named;
  std::any report;
  Progress progress;
  /// For a tensor that took another's place among a subgraph's inputs or outputs: that other one.
  std::map<TensorRef, TensorId> predecessors;

  const std::string& verb() const { return edit_.words[0]; }
  size_t count() const { return plainCount_; }
  std::vector<size_t> flagged(std::string_view flag) const;
  bool has(std::string_view flag) const { return !flagged(flag).empty(); }

  /// The last value of the flag.
  std::optional<std::string> option(std::string_view flag) const;
  /// That of `--target`.
  const Target& target(const Target& usual) const { return has("--target") ? findTarget(*option("--target")) : usual; }
  const std::string& text(size_t argument) const { return edit_.words[arguments_[argument].word]; }
  TensorRef tensor(size_t argument);
  /// Fails for a tensor of another subgraph. "none" gives an omitted operand.
  TensorId operand(size_t argument, SubgraphId subgraph);
  OperatorRef op(size_t argument);
  SubgraphId subgraph(size_t argument);
  /// That of `--in`, or else the main one.
  SubgraphId targetSubgraph();
  /// A number from 0 to `highest`.
  size_t position(size_t argument, size_t highest) const;
  /// "4,224,224,3", with or without brackets; -1 is let through.
  Shape shape(size_t argument) const;
  /// The content of a file, or what `inlineFile` holds.
  Bytes file(size_t argument) const;

  /// The entity's description is put before the text.
  void note(const EntityRef& where, std::string_view text);

 private:
  struct Argument {
    size_t word;
    std::string_view flag;
  };

  const Edit& edit_;
  std::vector<Argument> arguments_;
  size_t plainCount_ = 0;
};

/// The items of "1, 2,3" or "[1,2,3]".
std::vector<std::string_view> listItems(std::string_view text);

}  // namespace flatlens
