#include "core/ops/audio_options.h"

#include <bit>

#include "core/base/limits.h"
#include "core/ops/custom_options_map.h"
#include "core/schema/flexbuffer.h"

namespace flatlens {
namespace {

int32_t audioCount(const Operator& op, const char* key, int64_t least, int64_t most = 1 << 24) {
  const int64_t value = flexInteger(customOptionsMap(op)[key]);
  require(value >= least && value <= most, "its option {} must be from {} to {} but is {}", key, least, most, value);
  return static_cast<int32_t>(value);
}

}  // namespace

int32_t SpectrogramOptions::transformSize() const { return static_cast<int32_t>(std::bit_ceil<uint32_t>(windowSize)); }

SpectrogramOptions spectrogramOptions(const Operator& op) {
  return {audioCount(op, "window_size", 2), audioCount(op, "stride", 1),
          customOptionsMap(op)["magnitude_squared"].AsBool()};
}

CepstrumOptions cepstrumOptions(const Operator& op) {
  const int32_t lowest = audioCount(op, "lower_frequency_limit", 0);
  const int32_t bands = audioCount(op, "filterbank_channel_count", 1, limits::filterBands);
  return {lowest, audioCount(op, "upper_frequency_limit", lowest + 1), bands,
          audioCount(op, "dct_coefficient_count", 1, bands)};
}

}  // namespace flatlens
