#pragma once

#include <string>
#include <vector>

#include "core/model/model.h"

// What a model asks of LiteRT.
namespace flatlens {

/// One type of operator in one version.
struct OperatorUse {
  std::string type;
  int version = 1;
  int64_t count = 0;  ///< zero for a code that the file lists and no operator uses
  /// The first TensorFlow Lite release with it, such as "2.3.0". Empty for a custom operator, and for a version that
  /// is in no release that flatlens knows.
  std::string since;
  bool inMicro = false;  ///< TFLite Micro has a kernel of this type
};

struct RuntimeNeeds {
  std::vector<OperatorUse> operators;  ///< by type, then version
  std::string oldestRuntime;           ///< the latest `since`; empty when there is none
  /// "CONV_2D version 9": builtin operators without a `since`. With any, `oldestRuntime` is only a lower bound.
  std::vector<std::string> undated;
  std::string declaredRuntime;  ///< the file's own min_runtime_version, if it has one
  bool isCircle = false;        ///< which no release loads, so `oldestRuntime` is empty
};

RuntimeNeeds findRuntimeNeeds(const Model& model);

/// "TensorFlow Lite 2.3.0", with what else there is to say.
std::string oldestRuntimeText(const RuntimeNeeds& needs);

}  // namespace flatlens
