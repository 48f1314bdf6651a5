#include "core/runtime/line_pipeline.h"

#include <cstring>

namespace flatlens {
namespace {

int64_t heightOf(const ArrayType& type) { return type.shape[1]; }
int64_t lineBytesOf(const ArrayType& type) { return type.byteCount() / heightOf(type); }

/// One thread's walk down the image. Each stage asks the one before it for the lines that it lacks.
class LineWalk {
 public:
  LineWalk(std::span<const PreparedOperator* const> stages, const Array& input)
      : stages_(stages), image_{input.bytes().span()}, held_(stages.size()) {}

  void produce(size_t stage, int64_t first, int64_t end, uint8_t* output) {
    constexpr int64_t pieceBytes = 128 << 10;
    const LineKernel& kernel = *stages_[stage]->lineKernel;
    const ArrayType& input = stages_[stage]->inputs[0].type;
    const int64_t lineBytes = lineBytesOf(stages_[stage]->outputTypes[0]);
    // The lines that two pieces share are moved, which a piece must be long enough to repay.
    const int64_t piece = std::max(1 + pieceBytes / (lineBytesOf(input) * kernel.stride + lineBytes),
                                   2 * (kernel.span - 1) / kernel.stride);
    const auto inputLine = [&](int64_t line, int64_t tap) {
      return std::clamp<int64_t>(line * kernel.stride - kernel.padding + tap, 0, heightOf(input));
    };
    for (; first < end; first += piece, output += piece * lineBytes) {
      const int64_t count = std::min(piece, end - first);
      kernel.lines(stage == 0 ? image_ : hold(stage, inputLine(first, 0), inputLine(first + count - 1, kernel.span)),
                   first, count, output);
    }
  }

 private:
  struct Held {
    Bytes room;
    int64_t first = 0, end = 0;
  };

  /// Those lines of a stage's input. Neither bound is ever less than it was before.
  Lines hold(size_t stage, int64_t first, int64_t end) {
    Held& held = held_[stage];
    const int64_t lineBytes = lineBytesOf(stages_[stage]->inputs[0].type),
                  kept = std::max<int64_t>(held.end - first, 0);
    const size_t size = (end - first) * lineBytes;
    Bytes room = held.room.size() < size ? Bytes::allocate(size) : held.room;
    if (kept > 0) std::memmove(room.writable(), held.room.data() + (first - held.first) * lineBytes, kept * lineBytes);
    held = {room, first, end};
    produce(stage - 1, first + kept, end, room.writable() + kept * lineBytes);
    return {room.span().first(size), first};
  }

  std::span<const PreparedOperator* const> stages_;
  Lines image_;
  std::vector<Held> held_;
};

}  // namespace

bool outgrowsCache(const ArrayType& type, const ThreadPool& threads) {
  constexpr int64_t cacheBytes = 256 << 10;
  return type.byteCount() > cacheBytes * threads.threadCount();
}

Array computeByLines(std::span<const PreparedOperator* const> stages, const Array& input, ThreadPool& threads) {
  const ArrayType& type = stages.back()->outputTypes[0];
  Array output = Array::uninitialized(type);
  uint8_t* bytes = output.writableBytes();
  threads.forRanges(heightOf(type), [&](int64_t first, int64_t end) {
    LineWalk(stages, input).produce(stages.size() - 1, first, end, bytes + first * lineBytesOf(type));
  });
  return output;
}

}  // namespace flatlens
