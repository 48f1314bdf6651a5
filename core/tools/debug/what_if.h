#pragma once

#include "core/samples/value_file.h"
#include "core/tools/debug/debugger.h"

// Values for `Debugger::setValue` and `Debugger::supplyOutputs`, from what a user types or picks.
namespace flatlens {

/// The tensor's current value with one element replaced. `text` is a stored value, or a real one under
/// `quantization` if that is given.
Array withElement(const Array& current, int64_t element, std::string_view text, const Quantization& quantization = {});

/// A file as the tensor's value. It may have the declared shape or that of `current`, which may be null.
ConvertedValue loadReplacement(const std::string& path, const Model& model, TensorRef tensor, const ArrayPtr& current,
                               const ValueFileOptions& options = {});

/// The outputs of an operator: one file for each, or one .npz that holds them in order.
std::vector<ArrayPtr> loadOutputs(std::span<const std::string> paths, const Model& model, OperatorRef op,
                                  const ValueFileOptions& options);

}  // namespace flatlens
