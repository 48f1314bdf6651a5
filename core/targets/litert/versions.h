#pragma once

#include "core/ops/declared_op.h"

// Operators' versions, which their entries list.
namespace flatlens {

/// The lowest version that covers the operator's types and options, as the converter of TensorFlow 2.19 gives it.
int neededVersion(const DeclaredOp& op);
int highestVersion(std::string_view operatorType);

/// The first TensorFlow Lite release that has this version of a builtin operator, such as "2.3.0". Empty when none is
/// known.
std::string firstReleaseWith(std::string_view operatorType, int version);
/// The same for the version that it has or needs, and for the form of its weights.
std::string firstReleaseWith(const DeclaredOp& op);
/// Fails for a text that is no list of numbers with dots. An empty one is the oldest.
bool isLaterRelease(std::string_view release, std::string_view other);

}  // namespace flatlens
