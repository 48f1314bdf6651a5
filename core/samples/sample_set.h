#pragma once

#include "core/samples/input_set.h"
#include "core/samples/row_source.h"
#include "core/samples/sample_folder.h"
#include "core/samples/sound.h"

namespace flatlens {

/// What to make of an array or a sound that the input could also take as one value.
enum class Splitting : uint8_t {
  OnlyIfTooLarge,  ///< an array sets a dynamic batch, and a sound is cut
  Batches,         ///< each entry of a batch is a sample
  Samples,         ///< and so is each window of a sound
  Stream,          ///< likewise, and rows may be put together to fill the input
};

struct SampleRequest {
  InputRequest inputs;  ///< any of its files may be a folder, a stack of samples, a table or a recording
  Splitting splitting = Splitting::Samples;
  std::optional<int64_t> hop;  ///< from one window of a recording to the next, in frames; by default a whole window
  std::string notSample;       ///< a file in a folder that is none
};

/// Samples that are read when they are asked for, from any thread. Several sources go together by position.
class SampleSet {
 public:
  /// The model decides how arrays and sounds are cut. Other models can then take the same samples.
  SampleSet(const Model& model, const EntryPoint& entry, SampleRequest request);

  /// False when the files are just those of one invocation.
  bool isSequence() const { return !sources_.empty(); }
  int64_t size() const { return isSequence() ? sources_.front().size : 1; }
  /// "cat/3.jpg", "row 7" or "1.25 s".
  std::string name(int64_t sample) const;
  /// By that name, or by its number from 0.
  int64_t find(std::string_view text) const;
  /// For `gatherInputs`. A random seed counts up with the sample.
  InputRequest request(int64_t sample) const;

  /// Of the first source; null where it is of another kind.
  const SampleFolder* folder() const { return folder_.get(); }
  const Recording* recording() const { return recording_.get(); }
  /// Where the sample's window of the recording ends.
  double secondsAt(int64_t sample) const { return firstEnd_ + secondsEach_ * sample; }
  /// A table's column of answers.
  const std::optional<RowSource>& answers() const { return answers_; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Source {
    int64_t size;
    std::function<void(int64_t sample, InputRequest&)> add;
  };

  bool addFile(const std::string& name, const std::string& path, const Model& model, std::span<const Port> ports,
               size_t port);
  void addFolder(const std::string& name, const std::string& path);
  void addLines(const std::string& path);
  bool addRows(const std::string& name, const RowSource& rows, const Tensor& input);
  bool addTable(const std::string& name, const std::string& path, const Tensor& input);
  bool addRecording(const std::string& name, const std::string& path, const Model& model, TensorRef input);
  void addWindows(const std::string& name, const RowSource& rows, const Shape& shape, int64_t length, int64_t step);

  SampleRequest request_;
  std::vector<Source> sources_;
  std::shared_ptr<const SampleFolder> folder_;
  std::shared_ptr<const Recording> recording_;
  double firstEnd_ = 0;
  double secondsEach_ = 0;
  std::optional<RowSource> answers_;
  std::vector<std::string> notes_;
};

/// Whether an invocation can depend on the ones before it.
bool keepsState(const Model& model);

}  // namespace flatlens
