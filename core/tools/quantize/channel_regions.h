#pragma once

#include "core/rewrite/graph_writer.h"

// Where a float model can take a factor for each channel and compute the same.
namespace flatlens {

/// A constant input that takes a factor for each channel of a region, or its inverse.
struct Absorber {
  OperatorId op;
  int input;
  int axis;  ///< from the end if negative
  bool divides;
};

/// Tensors whose channels must all get the same factors.
struct ChannelRegion {
  std::vector<TensorId> tensors;
  std::vector<Absorber> absorbers;
  std::vector<OperatorId> multipliers;  ///< those of its producers that only multiply by a constant
  bool isBlocked = false;
  bool endsAtSix = false;
};

/// Those that are not blocked.
std::vector<ChannelRegion> findChannelRegions(GraphWriter& writer);

/// How many elements in a row of the absorber's constant belong to one of that many channels.
int64_t channelRun(const Absorber& absorber, const Shape& constant, int64_t channels);

/// Afterwards, each channel of the region's tensors is its factor times what it was.
void scaleRegion(GraphWriter& writer, const ChannelRegion& region, const std::vector<float>& factors);

}  // namespace flatlens
