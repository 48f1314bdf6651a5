#include "core/formats/flatbuffer/model_schema.h"

namespace flatlens {
namespace {

constexpr Dialect tfLiteDialect;

const Format tfLiteFormat{.name = "tflite",
                          .title = "TFLite",
                          .noun = "TFLite model",
                          .extensions = {".tflite"},
                          .rareExtensions = {".lite", ".tfl"},
                          .identifier = "TFL3",
                          .read = readModel,
                          .write = writeModel,
                          .dialect = tfLiteDialect,
                          .isForLiteRt = true};

const Format circleFormat{.name = "circle",
                          .title = "Circle",
                          .noun = "Circle model",
                          .extensions = {".circle"},
                          .identifier = "CIR0",
                          .read = readModel,
                          .write = writeModel,
                          .dialect = tfLiteDialect,
                          .lowestBuiltin = INT32_MIN};

}  // namespace

const Format* const Format::TfLite = &tfLiteFormat;
const Format* const Format::Circle = &circleFormat;

ModelSchema::ModelSchema(const Format& format, int schemaVersion)
    : version(schemaVersion),
      model(tableType(fmt::format("{}.Model", format.name))),
      subgraph(tableType(fmt::format("{}.SubGraph", format.name))),
      tensor(tableType(fmt::format("{}.Tensor", format.name))),
      quantization(tableType(fmt::format("{}.QuantizationParameters", format.name))) {}

const ModelSchema& schemaOf(const Format* format) {
  static const ModelSchema tfLite(tfLiteFormat, 3), circle(circleFormat, 0);
  require(format->write == writeModel, "a {} cannot be saved as it is; convert it first", format->name);
  return format == Format::Circle ? circle : tfLite;
}

int32_t builtinCodeOf(const Record& code, const Format* format) {
  const auto old = static_cast<int32_t>(code.integer("deprecated_builtin_code"));
  const auto current = static_cast<int32_t>(code.integer("builtin_code"));
  // Circle's own operators are negative, so taking the larger number would turn them into ADD.
  if (format == Format::Circle) return old == 127 ? current : old;
  return std::max(old, current);
}

}  // namespace flatlens
