#pragma once

#include <string>
#include <vector>

namespace flatlens {

/// The files of a folder and those below it, without hidden ones, sorted.
struct SampleFolder {
  /// `notSample` is a file to leave out. Fails when there is no sample.
  SampleFolder(const std::string& folder, const std::string& notSample);

  std::string pathOf(size_t sample) const { return root + '/' + names[sample]; }

  std::string root;
  std::vector<std::string> names;   ///< of the samples, from the root on
  std::vector<std::string> strays;  ///< likewise, of all other files
};

}  // namespace flatlens
