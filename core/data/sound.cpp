#include "core/data/sound.h"

#include <cmath>
#include <numeric>

#include <samplerate.h>
#include <sndfile.h>

namespace flatlens {
namespace {

struct MonoSound {
  std::vector<float> samples;
  int rate = 0;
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

MonoSound decodeToMono(const Bytes& file) {
  MemoryFile memory{file};
  SF_VIRTUAL_IO access{MemoryFile::size, MemoryFile::seek, MemoryFile::read, nullptr, MemoryFile::tell};
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, decltype(&sf_close)> wav(sf_open_virtual(&access, SFM_READ, &info, &memory), sf_close);
  if (!wav) fail("cannot decode the sound: {}", sf_strerror(nullptr));
  MonoSound sound{.rate = info.samplerate, .sourceChannels = info.channels};
  std::vector<float> frame(info.channels);
  while (sf_readf_float(wav.get(), frame.data(), 1) == 1)
    sound.samples.push_back(std::accumulate(frame.begin(), frame.end(), 0.0F) / info.channels);
  require(!sound.samples.empty(), "the sound has no samples");
  return sound;
}

std::vector<float> resampled(const MonoSound& sound, int rate) {
  const double ratio = static_cast<double>(rate) / sound.rate;
  require(src_is_valid_ratio(ratio) != 0, "cannot resample from {} Hz to {} Hz", sound.rate, rate);
  std::vector<float> samples(std::llround(sound.samples.size() * ratio));
  SRC_DATA job{.data_in = sound.samples.data(),
               .data_out = samples.data(),
               .input_frames = std::ssize(sound.samples),
               .output_frames = std::ssize(samples),
               .src_ratio = ratio};
  if (const int error = src_simple(&job, SRC_SINC_MEDIUM_QUALITY, 1)) fail("cannot resample: {}", src_strerror(error));
  return samples;
}

Shape shapeForSamples(const Tensor& tensor, size_t count) {
  if (tensor.shape.empty() && !tensor.hasRank) return {toDimension(count)};
  const int64_t declared = elementCount(tensor.shape);
  if (std::ranges::count(tensor.shape, declared) == 0)
    fail("expected {}, which is not one row of samples; this model takes features that are computed from sound",
         expectedTypeText(tensor));
  for (size_t axis = tensor.shape.size(); declared == 1 && axis-- > 0;) {
    Shape grown = tensor.shape;
    grown[axis] = toDimension(count);
    if (acceptsShape(tensor, grown)) return grown;
  }
  return tensor.shape;
}

}  // namespace

bool isWav(const Bytes& bytes) { return bytes.text().starts_with("RIFF") && bytes.text().find("WAVE") == 8; }

FittedValue fitSound(const Bytes& file, const Tensor& tensor, std::optional<int> sampleRate) {
  const MonoSound sound = decodeToMono(file);
  std::vector<std::string> notes{fmt::format("{} samples at {} Hz", sound.samples.size(), sound.rate)};
  if (sound.sourceChannels > 1) notes.push_back(fmt::format("{} channels mixed to one", sound.sourceChannels));
  const bool otherRate = sampleRate && *sampleRate != sound.rate;
  std::vector<float> samples = otherRate ? resampled(sound, *sampleRate) : sound.samples;
  if (otherRate) notes.push_back(fmt::format("resampled to {} Hz", *sampleRate));

  const Shape shape = shapeForSamples(tensor, samples.size());
  const auto length = static_cast<size_t>(elementCount(shape));
  if (length != samples.size())
    notes.push_back(fmt::format("{} to {} samples", length < samples.size() ? "cut" : "padded with silence", length));
  samples.resize(length);
  if (isInteger(tensor.type) && !tensor.quantization.isAffine()) {
    for (float& sample : samples) sample = std::clamp(std::round(sample * 32768), -32768.0F, 32767.0F);
    notes.emplace_back("as 16-bit integers");
  }
  return fromRealNumbers(Array::of(shape, samples), tensor).after(notes);
}

}  // namespace flatlens
