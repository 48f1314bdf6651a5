#pragma once

#include <map>

#include "core/runtime/entry_point.h"
#include "core/samples/value_file.h"
#include "core/tools/debug/timeline.h"

namespace flatlens {

/// What the user has chosen to feed a model. It names sources, not values, so it stays valid across edits.
struct RunInputs {
  struct Source {
    enum class Kind : uint8_t { Random, Zeros, File, Typed };
    Kind kind = Kind::Random;
    uint64_t seed = 0;
    std::string path;
    Bytes content;  ///< as it was when chosen, so that a restart repeats the run
  };

  std::string signature;
  std::map<TensorRef, Source> sources;  ///< an input that is not here is random
  ValueFileOptions options{.canAsk = true};
  Labels labels;  ///< in place of the packed ones

  /// The main one when an edit has taken the chosen signature away.
  EntryPoint entryPoint(const Model& model) const;
  Source sourceOf(TensorRef input) const;
  /// These fail with the input's name and the cause.
  ConvertedValue valueOf(const Model& model, TensorRef input) const;
  Invocation invocation(const Model& model) const;

  /// Takes a file for `input`, or without one for the first input that it fits; an .npz may fill several by name.
  /// Nothing changes on a failure.
  void assign(const Model& model, const std::string& path, std::optional<TensorRef> input);
};

}  // namespace flatlens
