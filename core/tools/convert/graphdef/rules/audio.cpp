// The nodes that turn sound into features. LiteRT ships custom operators of the same names.

#include <cmath>
#include <functional>

#include <flatbuffers/flexbuffers.h>

#include "core/tools/convert/graphdef/node.h"

namespace flatlens::lowering {
namespace {

Value* emitWithOptions(const Node& n, std::string_view type, const std::function<void(flexbuffers::Builder&)>& fill) {
  flexbuffers::Builder options;
  options.Map([&] { fill(options); });
  options.Finish();
  Step step{.type = type, .inputs = n.inputs(), .customOptions = Bytes::copyOf(options.GetBuffer())};
  return Draft::assume(n.draft.emitStep(std::move(step), {ElementType::Float32})[0], {-1, -1, -1});
}

Values spectrogram(const Node& n, std::string_view builtin) {
  return {emitWithOptions(n, builtin, [&](flexbuffers::Builder& options) {
    options.Int("window_size", n.integer("window_size"));
    options.Int("stride", n.integer("stride"));
    options.Bool("magnitude_squared", n.flag("magnitude_squared"));
  })};
}

Values cepstrum(const Node& n, std::string_view builtin) {
  return {emitWithOptions(n, builtin, [&](flexbuffers::Builder& options) {
    for (const auto& [name, usual] : {std::pair{"lower_frequency_limit", 20.0F}, {"upper_frequency_limit", 4000.0F}}) {
      const float hertz = n.real(name, usual);
      require(hertz == std::round(hertz) && std::abs(hertz) < 0x1p31F, "TFLite needs a whole number as its {}", name);
      options.Int(name, static_cast<int64_t>(hertz));
    }
    options.Int("filterbank_channel_count", n.integer("filterbank_channel_count", 40));
    options.Int("dct_coefficient_count", n.integer("dct_coefficient_count", 13));
  })};
}

}  // namespace

std::vector<NodeRule> audioNodeRules() {
  return {{"AudioSpectrogram", spectrogram, "CUSTOM:AudioSpectrogram"}, {"Mfcc", cepstrum, "CUSTOM:Mfcc"}};
}

}  // namespace flatlens::lowering
