#pragma once

#include "core/tools/quantize/ranges.h"

namespace flatlens {

struct QuantizeOptions {
  enum class Activations : uint8_t { Auto, Eight, Sixteen, Float };

  const Target* target = &referenceTarget;
  SampleRequest samples;  ///< without files or a seed, only weights are quantized
  std::string signature;  ///< by default all that the samples fit
  Activations activations = Activations::Auto;
  int weightBits = 8;  ///< 4 lets layers have 4, and 16 means FLOAT16
  int blockSize = 0;   ///< for 4-bit weights alone
  std::optional<ElementType> portType;
  ModelPtr reference;  ///< the float model that a quantized one was made from
  std::optional<int64_t> mostBytes;
  std::optional<int64_t> mostArenaBytes;
  std::optional<double> leastAgreement;
};

/// One model, measured against the float one.
struct QuantizeTrial {
  std::string title;
  int64_t bytes = 0;
  std::optional<int64_t> arenaBytes;
  std::optional<OutputDistance> distance;  ///< nothing where it cannot be run
};

struct QuantizeReport {
  const Target* target = nullptr;  ///< whose arithmetic the figures have
  QuantizeTrial before;
  QuantizeTrial after;
  std::vector<QuantizeTrial> others;  ///< that were tried on the way
  size_t fittedSamples = 0;
  size_t judgedSamples = 0;
  std::string judgedOn;              ///< "samples that it was not fitted to"
  std::map<std::string, int> forms;  ///< how many operators have each, such as "INT8 with 4-bit weights"
  std::vector<std::pair<OperatorRef, std::string>> floats;  ///< the operators that stay so, and why
  std::vector<std::string> notes;
  Observations seen;
  /// Measures another form of the result on the same samples.
  std::function<QuantizeTrial(std::string title, const Model&, const Progress&)> judge;

  /// Its outputs have little to do with the float model's.
  bool hasCollapsed() const;
};

/// Headings, and a row for the model before, after, and each other that was tried.
std::vector<std::vector<std::string>> trialRows(const QuantizeReport& report);

/// One line.
std::string quantizeJson(const QuantizeReport& report);

/// A quantized model is calibrated again. Fails when a budget cannot be met.
QuantizeReport quantizeModel(Model& model, const QuantizeOptions& options, const Progress& progress = {});

/// Gives a quantized tensor and those that share its scale that range, and rescales the constants that depend on it.
void setRange(Model& model, TensorRef tensor, ValueRange range);

}  // namespace flatlens
