#include "core/samples/sound.h"

#include <cmath>
#include <numeric>

#include <samplerate.h>
#include <sndfile.h>

#include "core/samples/question.h"

namespace flatlens {
namespace {

struct Sound {
  std::vector<float> samples;  ///< frame by frame
  int rate = 0;
  int channels = 0;
  int sourceChannels = 0;
};

struct MemoryFile {
  const Bytes& bytes;
  sf_count_t position = 0;

  static MemoryFile& of(void* self) { return *static_cast<MemoryFile*>(self); }
  static sf_count_t size(void* self) { return of(self).bytes.size(); }
  static sf_count_t tell(void* self) { return of(self).position; }
  static sf_count_t seek(sf_count_t offset, int whence, void* self) {
    const sf_count_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tell(self) : size(self);
    return of(self).position = std::clamp<sf_count_t>(origin + offset, 0, size(self));
  }
  static sf_count_t read(void* target, sf_count_t count, void* self) {
    count = std::min(count, size(self) - tell(self));
    std::memcpy(target, of(self).bytes.data() + tell(self), count);
    of(self).position += count;
    return count;
  }
};

Sound decodeSound(const Bytes& file, int channels) {
  // A recorder that writes to a pipe cannot go back to its header, and states a size of about 2 or 4 GiB.
  const uint32_t statedSize = file.load<uint32_t>(4);
  require(statedSize <= file.size() || statedSize >= 0x7fff0000, "the sound is cut short");
  MemoryFile memory{file};
  SF_VIRTUAL_IO access{MemoryFile::size, MemoryFile::seek, MemoryFile::read, nullptr, MemoryFile::tell};
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, decltype(&sf_close)> wav(sf_open_virtual(&access, SFM_READ, &info, &memory), sf_close);
  if (!wav) fail("cannot decode the sound: {}", sf_strerror(nullptr));
  constexpr int mostChannels = 128;  // of libsamplerate
  require(channels <= mostChannels && (channels == 1 || info.channels == 1 || info.channels == channels),
          "the model takes {} channels, but the sound has {}", channels, info.channels);
  Sound sound{.rate = info.samplerate, .channels = channels, .sourceChannels = info.channels};
  std::vector<float> frame(info.channels);
  while (sf_readf_float(wav.get(), frame.data(), 1) == 1) {
    if (info.channels == channels)
      sound.samples.insert(sound.samples.end(), frame.begin(), frame.end());
    else
      sound.samples.insert(sound.samples.end(), channels,
                           std::accumulate(frame.begin(), frame.end(), 0.0F) / info.channels);
  }
  require(!sound.samples.empty(), "the sound has no samples");
  return sound;
}

std::vector<float> resampled(const Sound& sound, int rate) {
  const double ratio = static_cast<double>(rate) / sound.rate;
  require(src_is_valid_ratio(ratio) != 0, "cannot resample from {} Hz to {} Hz", sound.rate, rate);
  const int64_t frames = std::ssize(sound.samples) / sound.channels, wanted = std::llround(frames * ratio);
  std::vector<float> samples(wanted * sound.channels);
  SRC_DATA job{.data_in = sound.samples.data(),
               .data_out = samples.data(),
               .input_frames = static_cast<long>(frames),
               .output_frames = static_cast<long>(wanted),
               .src_ratio = ratio};
  if (const int error = src_simple(&job, SRC_SINC_MEDIUM_QUALITY, sound.channels))
    fail("cannot resample: {}", src_strerror(error));
  return samples;
}

/// Samples have both signs and need fine steps.
bool canHoldSamples(const Tensor& tensor) {
  if (!isInteger(tensor.type) || !tensor.quantization.isAffine()) return true;
  const IntegerRange range = integerRange(tensor.type);
  const int32_t zero = tensor.quantization.zeroPoint();
  return zero > range.min && zero < range.max && tensor.quantization.scale() <= 1.0F / 32;
}

/// Time runs along one axis. The channels have another, or take turns along that one.
std::pair<Shape, size_t> shapeAndTimeAxis(const Tensor& tensor, size_t count, int channels) {
  if (tensor.shape.empty() && !tensor.hasRank) return {{toDimension(count)}, 0};
  Shape shape = tensor.shape;
  for (const bool dynamic : {true, false})
    for (size_t axis = shape.size(); axis-- > 0;) {
      const int64_t others = elementCount(shape) / std::max(shape[axis], 1);
      if (isDynamicAxis(tensor, axis) != dynamic || (others != 1 && others != channels) || !canHoldSamples(tensor))
        continue;
      // A dynamic axis beside a long one is the batch.
      if (dynamic ? shape[axis] != 1 : shape[axis] != std::ranges::max(shape)) continue;
      if (dynamic) shape[axis] = toDimension(count / others);
      if (elementCount(shape) % channels == 0) return {shape, axis};
    }
  fail("{} cannot hold the samples of a sound; this model takes features that are computed from them",
       expectedTypeText(tensor));
}

}  // namespace

bool isWav(const Bytes& bytes) { return bytes.text().starts_with("RIFF") && bytes.text().find("WAVE") == 8; }

Recording decodeRecording(const Bytes& file, int rate) {
  Sound sound = decodeSound(file, 1);
  if (rate == 0 || rate == sound.rate) return {std::move(sound.samples), sound.rate};
  return {resampled(sound, rate), rate};
}

int16_t wholeSample(float sample) {
  return static_cast<int16_t>(std::clamp(std::round(sample * 32768), -32768.0F, 32767.0F));
}

Array valueFromSamples(std::span<const float> samples, const Tensor& tensor) {
  std::vector<float> values(samples.begin(), samples.end());
  if (isInteger(tensor.type) && !tensor.quantization.isAffine())
    std::ranges::transform(values, values.begin(), wholeSample);
  return fromRealNumbers(Array::of(tensor.shape, values), tensor).value;
}

ConvertedValue valueFromSound(const Bytes& file, const Tensor& tensor, SoundFormat format, bool canAsk) {
  const Sound sound = decodeSound(file, format.channels);
  std::vector<std::string> notes{fmt::format("{} samples at {} Hz", sound.samples.size() / sound.channels, sound.rate)};
  if (sound.sourceChannels > sound.channels)
    notes.push_back(fmt::format("{} channels mixed to one", sound.sourceChannels));
  if (sound.sourceChannels < sound.channels) notes.push_back(fmt::format("copied to {} channels", sound.channels));
  const bool otherRate = format.rate != 0 && format.rate != sound.rate;
  std::vector<float> samples = otherRate ? resampled(sound, format.rate) : sound.samples;
  if (otherRate) notes.push_back(fmt::format("resampled to {} Hz", format.rate));

  const auto [shape, timeAxis] = shapeAndTimeAxis(tensor, samples.size(), sound.channels);
  if (format.rate == 0 && elementCount(tensor.shape) != std::ssize(samples))
    Question(Question::Topic::SampleRate, "the model does not say that it takes a sound's samples and not features")
        .raise(canAsk);
  Array values = Array::zeros({ElementType::Float32, shape});
  const std::span<float> out = values.writable<float>();
  const size_t frames = out.size() / sound.channels;
  if (out.size() != samples.size())
    notes.push_back(
        fmt::format("{} to {} samples", out.size() < samples.size() ? "cut" : "padded with silence", frames));
  const bool planar = elementCount(std::span(shape).first(timeAxis)) > 1;
  const bool whole = isInteger(tensor.type) && !tensor.quantization.isAffine();
  for (size_t i = 0; i < std::min(out.size(), samples.size()); ++i)
    out[planar ? i % sound.channels * frames + i / sound.channels : i] = whole ? wholeSample(samples[i]) : samples[i];
  if (whole) notes.emplace_back("as 16-bit integers");
  return fromRealNumbers(values, tensor).after(notes);
}

}  // namespace flatlens
