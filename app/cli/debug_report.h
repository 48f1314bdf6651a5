#pragma once

#include "app/cli/output.h"
#include "core/tools/debug/device_match.h"
#include "core/tools/debug/inspection.h"

namespace flatlens::cli {

/// Prints the answer to each debugger command: one JSON object, or text for people.
class DebugReport {
 public:
  DebugReport(const Debugger& debugger, bool json) : debugger_(debugger), model_(debugger.model()), json_(json) {}

  /// With the values of the watched tensors.
  void position(const std::vector<TensorRef>& watched) const;
  void value(TensorRef tensor, const Array& value) const;
  void explanation(TensorRef tensor, const ExplainedElement& element) const;
  void trace(TensorRef tensor, const std::vector<TracePoint>& points) const;
  void match(const DeviceMatch& match, const std::vector<std::string>& ignored) const;
  void breakpoints() const;
  void state() const;
  void history() const;
  /// For a command with nothing else to tell.
  void done(const std::string& message, Json fields = Json::object()) const;
  void error(const std::string& message) const;

 private:
  Json positionJson() const;
  void printPosition() const;

  const Debugger& debugger_;
  const Model& model_;
  bool json_;
};

}  // namespace flatlens::cli
