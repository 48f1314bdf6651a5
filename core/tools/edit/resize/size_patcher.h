#pragma once

#include "core/ops/resizing.h"
#include "core/tools/edit/surgery.h"

namespace flatlens {

/// Lets each operator's entry rewrite the sizes that are baked into it, once its inputs have their new shapes.
class SizePatcher : public Resizing {
 public:
  SizePatcher(Editing& editing, const Model& former, std::optional<BatchChange> batch)
      : Resizing(editing.model, former, batch), editing_(editing), constants_(editing) {}

  /// Fails where there is more than one sensible way, or none.
  void patch(OperatorRef ref);
  /// Learns from an operator's new output shapes. Fails when they show that it cannot follow.
  void observe(OperatorRef ref, const std::vector<ArrayType>& outputs);

 private:
  void note(std::string_view text) override { editing_.note(ref_, text); }
  void setIntegers(size_t index, const std::vector<int64_t>& values) override;
  void setConstant(size_t index, const Array& value) override { constants_.replace(ref_, index, value); }
  void become(std::string_view type, const Array& constant) override;
  void patchVariables();

  Editing& editing_;
  ConstantInputs constants_;
};

}  // namespace flatlens
