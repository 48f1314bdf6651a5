#pragma once

#include "app/cli/output.h"
#include "core/model/model.h"
#include "core/runtime/profile.h"
#include "core/samples/labels.h"
#include "core/tensor/array.h"
#include "core/tools/evaluate/output_kinds.h"

// What a run gives, as `run` and `debug` show it: values, classes and times.
namespace flatlens::cli {

/// JSON has no NaN, infinity or complex numbers, so those are strings.
Json elementJson(const Array& value, int64_t index);
/// Type, shape, and the stored values when there are at most `mostValues`.
Json arrayJson(const Array& value, int64_t mostValues);
/// The same after the tensor's reference and name.
Json valueJson(const Model& model, TensorRef tensor, const Array& value, int64_t mostValues);

/// A heading, then up to `mostValues` of the stored values, and of the real ones if it is quantized.
void printValue(const Model& model, TensorRef tensor, const Array& value, int64_t mostValues);

Json classesJson(const std::vector<RankedClass>& classes);
void printClasses(const std::vector<RankedClass>& classes);

Json detectionsJson(const std::vector<Detection>& detections);
void printDetections(const std::vector<Detection>& detections);

Json profileJson(const Model& model, const Profile& profile);

/// A row for each operator, then one for each type, slowest first.
void printProfile(const Model& model, const Profile& profile);

}  // namespace flatlens::cli
