#include "core/tools/export/board_test.h"

#include <filesystem>

#include "core/analysis/tensor_statistics.h"
#include "core/runtime/machine.h"
#include "core/samples/sample_set.h"

namespace flatlens {
namespace {

constexpr int64_t mostTestSamples = 16;

constexpr std::string_view testHead =
    R"(/* A test for the board, written by flatlens. The expected values are those of the target {1}.
 *
 * Call {0}_test once, on a new interpreter. `inputs` and `outputs` point at the data of its tensors, in the model's
 * order, and `invoke` runs it and returns 0. The result is the number of samples that fail. The
 * outputs are printed in a form that the debugger's `match` reads. Define FLATLENS_PRINT if you have no printf.
 */

#include <stdint.h>
#include <string.h>

#ifndef FLATLENS_PRINT
#include <stdio.h>
#define FLATLENS_PRINT printf
#endif

#ifdef __cplusplus
extern "C"
#endif
int {0}_test(void* const inputs[], const void* const outputs[], int (*invoke)(void));

/* Integers must be equal, and floats within the tolerance. */
static int differs(const void* actual, const uint8_t* expected, size_t size, float tolerance) {{
  size_t at;
  if (tolerance == 0) return memcmp(actual, expected, size) != 0;
  for (at = 0; at < size; at += sizeof(float)) {{
    float a, b;
    memcpy(&a, (const uint8_t*)actual + at, sizeof a);
    memcpy(&b, expected + at, sizeof b);
    if (!(a == b || (a != a && b != b) || (a - b <= tolerance && b - a <= tolerance))) return 1;
  }}
  return 0;
}}

static void print(int output, const void* data, size_t size) {{
  size_t at;
  FLATLENS_PRINT("output_%d:", output);
  for (at = 0; at < size; ++at) FLATLENS_PRINT("%s0x%02x", at % 32 == 0 ? "\n" : " ", ((const uint8_t*)data)[at]);
  FLATLENS_PRINT("\n");
}}
)";

constexpr std::string_view testFunction = R"(
int {0}_test(void* const inputs[], const void* const outputs[], int (*invoke)(void)) {{
  int sample, failures = 0;
  for (sample = 0; sample < {1}; ++sample) {{
    int failed;
{2}    failed = invoke() != 0;
{3}    FLATLENS_PRINT("sample %d %s\n", sample, failed ? "FAILS" : "passes");
    failures += failed;
{4}  }}
  return failures;
}}
)";

std::string cTable(const std::string& name, const std::vector<Array>& samples) {
  const Array all = stackedArrays(samples);
  require(holdsRealValues(all.type()) && all.size() > 0, "a test for a board cannot hold {}",
          samples[0].arrayType().text());
  const size_t size = samples[0].bytes().size();
  std::string source = fmt::format("\n/* {} */\nstatic const uint8_t {}[{}][{}] = {{", samples[0].arrayType().text(),
                                   name, samples.size(), size);
  for (const Array& sample : samples) {
    source += "\n  {";
    for (size_t at = 0; at < size; at += 20)
      source += fmt::format("\n    {:#04x},",
                            fmt::join(sample.bytes().span().subspan(at, std::min<size_t>(20, size - at)), ", "));
    source += "\n  },";
  }
  return source + "\n};\n";
}

double toleranceFor(const std::vector<Array>& samples) {
  if (samples[0].type() != ElementType::Float32) return 0;
  const TensorStatistics statistics = tensorStatistics(stackedArrays(samples));
  return 1e-4 * std::max({-statistics.min, statistics.max, 1e-6});
}

}  // namespace

std::string boardTestSource(const ModelPtr& model, const std::string& stem, const BoardTestOptions& options) {
  const EntryPoint entry = findEntryPoint(*model);
  InputRequest request = options.inputs;
  if (request.files.empty()) request.randomSeed = request.randomSeed.value_or(0);
  const SampleSet samples(*model, entry, {request});
  const int64_t count = request.files.empty() ? 3 : std::min(samples.size(), mostTestSamples);
  Machine machine(model, {.target = options.target});
  std::vector<std::vector<Array>> inputs(entry.inputs.size()), outputs(entry.outputs.size());
  for (int64_t sample = 0; sample < count; ++sample) {
    const std::vector<ArrayPtr> values = gatherInputs(*model, entry, samples.request(sample)).values;
    for (size_t i = 0; const ArrayPtr& value : values) inputs[i++].push_back(*value);
    for (size_t i = 0; const ArrayPtr& value : machine.invoke(entry.subgraph, values)) outputs[i++].push_back(*value);
  }

  std::string name = std::filesystem::path(stem).filename().generic_string();
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter > 127 || std::isalnum(letter) == 0; }, '_');
  if (name.empty() || std::isalpha(name.front()) == 0) name.insert(0, "model_");
  std::string source = fmt::format(testHead, name, options.target->name), feeding, comparing, printing;
  for (size_t i = 0; i < inputs.size(); ++i) {
    source += cTable(fmt::format("input_{}", i), inputs[i]);
    feeding += fmt::format("    memcpy(inputs[{0}], input_{0}[sample], sizeof input_{0}[0]);\n", i);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    source += cTable(fmt::format("expected_{}", i), outputs[i]);
    comparing +=
        fmt::format("    failed |= differs(outputs[{0}], expected_{0}[sample], sizeof expected_{0}[0], {1:.2e}f);\n", i,
                    toleranceFor(outputs[i]));
    printing += fmt::format("    print({0}, outputs[{0}], sizeof expected_{0}[0]);\n", i);
  }
  return source + fmt::format(testFunction, name, count, feeding, comparing, printing);
}

}  // namespace flatlens
