#pragma once

#include "core/samples/sample_set.h"

namespace flatlens {

/// The flags of an edit that say what the samples are and how to read them.
std::vector<std::string> sampleWords(const SampleRequest& request);

}  // namespace flatlens
