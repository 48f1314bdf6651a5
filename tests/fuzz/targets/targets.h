#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/formats/model_file.h"

// What the fuzzer feeds, and the tests feed again with the inputs that once broke it.
namespace flatlens::fuzz {

/// Refusing an input with an Error is fine. Any other exception is a fault, as is a crash or a hang.
struct Target {
  std::string_view name;
  void (*feed)(const Bytes& input);
  /// Its input may ask for much memory and still be within the limits.
  bool mayExhaustMemory = false;

  /// Needs a QGuiApplication.
  void run(const Bytes& input) const;
};

std::span<const Target> targets();
/// Fails for an unknown name.
const Target& findTarget(std::string_view name);

/// The input of the targets "edit" and "debug" is a script, a zero byte, and the model that it works on.
struct ScriptInput {
  std::string script;
  Bytes model;

  static ScriptInput parse(const Bytes& input);
  Bytes bytes() const;
};

Bytes joined(std::span<const Bytes> pieces);

/// Runs one stage of a target, whose refusal must not keep the next from running.
template <typename Stage>
void attempt(Stage stage) {
  try {
    stage();
  } catch (const Error&) {
    return;
  }
}

/// Throws what no target catches.
void expect(bool holds, const std::string& promise);

// parser_targets.cpp
void feedModel(const Bytes& input);
void feedProgram(const Bytes& input);
void feedCArray(const Bytes& input);
void feedBundle(const Bytes& input);
void feedJson(const Bytes& input);
void feedGraphDef(const Bytes& input);
void feedNpy(const Bytes& input);

// script_targets.cpp
void feedEditScript(const Bytes& input);
void feedDebuggerCommands(const Bytes& input);

// run_target.cpp
void feedRun(const Bytes& input);
/// Nothing it declares would take a fuzzer long to fill.
bool isSmall(const Model& model);
void layOutEverySubgraph(const ModelPtr& model);
void runWithBothKernels(const ModelPtr& model);
/// What is saved must open again, and be saved the same a second time.
void saveAndReopen(const Model& model);

}  // namespace flatlens::fuzz
