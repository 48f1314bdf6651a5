#include <nlohmann/json.hpp>

#include "core/model/references.h"
#include "core/tools/quantize/quantize.h"

namespace flatlens {
namespace {

using Json = nlohmann::ordered_json;

Json trialJson(const QuantizeTrial& trial) {
  const std::optional<double> agreement = trial.distance ? trial.distance->agreement() : std::nullopt;
  return {{"bytes", trial.bytes},
          {"arena_bytes", trial.arenaBytes ? Json(*trial.arenaBytes) : nullptr},
          {"agreement", agreement ? Json(*agreement) : nullptr},
          {"sqnr_db", trial.distance ? Json(trial.distance->sqnr()) : nullptr}};
}

}  // namespace

std::string quantizeJson(const QuantizeReport& report) {
  Json json{{"target", report.target->name},
            {"fitted_samples", report.fittedSamples},
            {"judged_samples", report.judgedSamples},
            {"before", trialJson(report.before)},
            {"after", trialJson(report.after)},
            {"operators", report.forms},
            {"float", Json::array()}};
  for (const auto& [op, why] : report.floats) json["float"].push_back({{"operator", referenceText(op)}, {"why", why}});
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace flatlens
