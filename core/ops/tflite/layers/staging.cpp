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
  pixels_ = {.sourceStep = part.inputPixelStep * size,
             .targetStep = pixelBytes_,
             .length = part.inputChannels * size,
             .flip = flip,
             .widen = widen,
             .zero = static_cast<int16_t>(zero + flip)};
  padding_ = widen ? 0 : zero + (form == StagedBytes::Signed ? -flip : flip);
  sameLayout_ = !part.readsPadding() && phases == 1 && width_.padding == 0 && part.inputPixelStep == part.inputChannels;
  inPlace_ = sameLayout_ && flip == 0 && !widen && pixelBytes_ % 4 == 0 && !part.depthwise;
  phaseWidth_ = sameLayout_ ? width_.input : divideUp(part.coveredWidth(), phases);
}

int64_t Staging::tapOffset(int64_t row, int64_t column) const {
  const int64_t x = column * width_.dilation;
  return row * height_.dilation * lineStep() + (x % phases_ * phaseWidth_ + x / phases_) * pixelBytes_;
}

const uint8_t* Staging::band(const simd::Routines& routines, Lines input, int64_t first, int64_t count) const {
  const int64_t top = height_.origin(first);
  const int64_t lines = (count - 1) * height_.stride + height_.span();
  const int64_t sourceLine = width_.input * pixels_.sourceStep;
  const auto line = [&](int64_t y) { return input.bytes.data() + (y - input.first) * sourceLine; };
  if (inPlace_) return line(top);
  uint8_t* buffer = stagingBuffer(lines * lineStep());
  simd::StageJob job = pixels_;
  job.sourceEnd = std::to_address(input.bytes.end());
  if (sameLayout_) {
    job.source = line(top);
    job.target = buffer;
    job.length = lines * sourceLine;
    job.count = 1;
    routines.stage(job);
    return buffer;
  }
  // Copying overruns forwards, so everything is written in rising order.
  for (int64_t y = top; y < top + lines; ++y) {
    uint8_t* target = buffer + (y - top) * lineStep();
    if (y >= 0 && y < height_.input)
      stageLine(routines, job, line(y), target);
    else
      std::memset(target, padding_, lineStep());
  }
  return buffer;
}

void Staging::stageLine(const simd::Routines& routines, simd::StageJob job, const uint8_t* line,
                        uint8_t* target) const {
  job.sourceStep *= phases_;
  for (int64_t phase = 0; phase < phases_; ++phase, target += phaseWidth_ * pixelBytes_) {
    const int64_t x = phase - width_.padding;
    const auto pixelsBefore = [&](int64_t column) {
      return std::clamp<int64_t>(divideUp(column - x, phases_), 0, phaseWidth_);
    };
    const int64_t begin = pixelsBefore(0);
    const int64_t end = pixelsBefore(width_.input);
    if (begin > 0) std::memset(target, padding_, begin * pixelBytes_);
    if (begin < end) {
      const bool contiguous = job.sourceStep == pixels_.length;
      job.source = line + (x + begin * phases_) * pixels_.sourceStep;
      job.target = target + begin * pixelBytes_;
      job.length = pixels_.length * (contiguous ? end - begin : 1);
      job.count = contiguous ? 1 : end - begin;
      routines.stage(job);
    }
    if (end < phaseWidth_) std::memset(target + end * pixelBytes_, padding_, (phaseWidth_ - end) * pixelBytes_);
  }
}

}  // namespace flatlens::fast
