#include "core/ops/tflite/layers/staging.h"

#include <cstring>

#include "core/base/thread_pool.h"
#include "core/kernels/simd/instruction_sets.h"

namespace flatlens::fast {
namespace {

uint8_t* stagingBuffer(size_t size) {
  constexpr size_t overrun = 4 * Bytes::alignment;
  Bytes& buffer = scratchOfThread();
  if (buffer.size() < size + overrun) {
    buffer = Bytes::allocate(size + overrun);
    // Lanes that are computed but not stored read past the band, and a subnormal there would be slow.
    std::memset(buffer.writable(), 0, buffer.size());
  }
  return buffer.writable();
}

}  // namespace

Staging::Staging(const LayerPart& part, ElementType type, int32_t zero, StagedBytes form, int32_t phases)
    : height_(part.height), width_(part.width), phases_(phases) {
  const int64_t size = type == ElementType::Float32 ? 4 : 1;
  const bool widen = form == StagedBytes::Widened;
  const uint8_t flip = type == (form == StagedBytes::Signed ? ElementType::UInt8 : ElementType::Int8) ? 128 : 0;
  pixelBytes_ = part.inputChannels * (widen ? 2 : size);
  padding_ = widen ? 0 : zero + (form == StagedBytes::Signed ? -flip : flip);
  sameLayout_ = !part.readsPadding() && phases == 1 && width_.padding == 0 && part.inputPixelStep == part.inputChannels;
  inPlace_ = sameLayout_ && flip == 0 && !widen && pixelBytes_ % 4 == 0 && !part.depthwise;
  phaseWidth_ = sameLayout_ ? width_.input : divideUp(part.coveredWidth(), phases);
  const int64_t sourcePixel = part.inputPixelStep * size, length = part.inputChannels * size;
  job_ = {.sourceLineStep = width_.input * sourcePixel,
          .targetLineStep = lineStep(),
          .sourceStep = phases * sourcePixel,
          .padding = static_cast<uint8_t>(padding_),
          .flip = flip,
          .widen = widen,
          .zero = static_cast<int16_t>(zero + flip)};
  for (int64_t phase = 0, written = 0; phase < phases; ++phase) {
    const int64_t x = phase - width_.padding;
    const auto pixelsBefore = [&](int64_t column) {
      return std::clamp<int64_t>(divideUp(column - x, phases), 0, phaseWidth_);
    };
    const int64_t begin = pixelsBefore(0), count = pixelsBefore(width_.input) - begin;
    if (count <= 0) continue;
    const bool isOnePiece = job_.sourceStep == length;
    line_.push_back({(phase * phaseWidth_ + begin - written) * pixelBytes_, (x + begin * phases) * sourcePixel,
                     isOnePiece ? 1 : count, isOnePiece ? count * length : length});
    written = phase * phaseWidth_ + begin + count;
  }
}

int64_t Staging::tapOffset(int64_t row, int64_t column) const {
  const int64_t x = column * width_.dilation;
  return row * height_.dilation * lineStep() + (x % phases_ * phaseWidth_ + x / phases_) * pixelBytes_;
}

const uint8_t* Staging::band(const simd::Routines& routines, Lines input, int64_t first, int64_t count) const {
  const int64_t top = height_.origin(first);
  const int64_t lines = (count - 1) * height_.stride + height_.span();
  const auto line = [&](int64_t y) { return input.bytes.data() + (y - input.first) * job_.sourceLineStep; };
  if (inPlace_) return line(top);
  uint8_t* buffer = stagingBuffer(lines * lineStep());
  const int64_t above = std::clamp<int64_t>(-top, 0, lines), end = std::clamp(height_.input - top, above, lines);
  if (above > 0) std::memset(buffer, padding_, above * lineStep());
  if (above < end) {
    simd::StageJob job = job_;
    job.source = line(top + above);
    job.sourceEnd = std::to_address(input.bytes.end());
    job.target = buffer + above * lineStep();
    const simd::StagePhase all{.count = 1, .length = lines * job.sourceLineStep};
    job.lines = sameLayout_ ? 1 : end - above;
    job.phases = sameLayout_ ? &all : line_.data();
    job.phaseCount = sameLayout_ ? 1 : std::ssize(line_);
    routines.stage(job);
  }
  if (end < lines) std::memset(buffer + end * lineStep(), padding_, (lines - end) * lineStep());
  return buffer;
}

}  // namespace flatlens::fast
