#pragma once

#include "core/runtime/entry_point.h"
#include "core/samples/npy.h"
#include "core/samples/value_file.h"

namespace flatlens {

/// The inputs of one invocation, as a command line or a panel asks for them.
struct InputRequest {
  /// "NAME=FILE", an .npz with named arrays, or a plain "FILE" for the first input that has no value yet.
  /// A name is a tensor's, a signature's, a reference such as t:0, or "input_K" by position.
  std::vector<std::string> files;
  std::optional<uint64_t> randomSeed;  ///< fills the inputs that no file gives
  ValueFileOptions options;
  /// Like files, by name or else for the first input that has no value yet.
  std::vector<NamedArray> arrays;
  std::optional<std::string> text;  ///< for the inputs that have no value yet, through the options' language

  bool isEmpty() const { return files.empty() && arrays.empty() && !randomSeed && !text; }
};

struct InputSet {
  std::vector<ArrayPtr> values;    ///< in the entry point's order
  std::vector<ArrayPtr> reals;     ///< likewise, each `ConvertedValue::reals`
  std::vector<bool> random;        ///< likewise, whether no file gave it
  std::vector<std::string> notes;  ///< one line for each input that had to be adapted
};

/// The name and the path of "[NAME=]PATH". A path that exists has no name before it.
std::pair<std::optional<std::string>, std::string> splitInputArgument(const std::string& argument);

/// The position of the input that has this name. Fails with the list of names.
size_t inputNamed(std::span<const Port> inputs, std::string_view name);

/// Fails when an input is left without a value, is given twice, or does not fit.
InputSet gatherInputs(const Model& model, const EntryPoint& entry, const InputRequest& request);

}  // namespace flatlens
