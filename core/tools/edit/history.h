#pragma once

#include <vector>

#include "core/tools/edit/edit.h"

namespace flatlens {

/// The snapshots of one model from its opening on, and which of them is current.
class History {
 public:
  struct Step {
    Edit edit;
    ModelPtr result;
    std::vector<EditNote> notes;
    Edit portable;  ///< the edit as `script` gives it
  };

  explicit History(ModelPtr opened) : opened_(std::move(opened)) {}

  const ModelPtr& current() const { return position_ == 0 ? opened_ : steps_[position_ - 1].result; }
  /// The first `position()` of them are applied; the others can be redone.
  const std::vector<Step>& steps() const { return steps_; }
  size_t position() const { return position_; }
  bool canUndo() const { return position_ > 0; }
  bool canRedo() const { return position_ < steps_.size(); }

  /// Forgets what could be redone. A refused edit changes nothing.
  void apply(const Edit& edit) { append(performEdit(*current(), edit)); }
  /// The same for an edit that was performed on `current()` already.
  void append(EditResult result);
  void undo() { position_ -= canUndo(); }
  void redo() { position_ += canRedo(); }

  /// The applied steps as an edit script. It names entities by name where it can, so it also fits another export of
  /// the model.
  std::string script() const;

 private:
  ModelPtr opened_;
  std::vector<Step> steps_;
  size_t position_ = 0;
};

}  // namespace flatlens
