#pragma once

#include <map>
#include <vector>

#include "core/model/model.h"

// The part of a model file that follows its flatbuffer.
namespace flatlens {

/// Hands out the ranges that the model points at, then finds what else is there.
class AppendixReader {
 public:
  AppendixReader(Bytes file, uint64_t flatbufferEnd) : file_(std::move(file)), start_(flatbufferEnd) {}

  /// Fails when the range is not in the file.
  Bytes claim(uint64_t offset, uint64_t size);
  /// Fills in the packed files and the unclaimed bytes.
  void finish(Appendix& appendix);

 private:
  void findArchive(Appendix& appendix);

  Bytes file_;
  uint64_t start_;
  std::vector<std::pair<uint64_t, uint64_t>> claimed_;  ///< begin and end
};

/// Places ranges after a flatbuffer of a known size.
class AppendixWriter {
 public:
  explicit AppendixWriter(uint64_t flatbufferSize) : end_(flatbufferSize) {}

  /// Where in the file the bytes will be. The same slice is placed once.
  uint64_t place(const Bytes& bytes, uint64_t alignment = 16);
  bool empty() const { return placed_.empty(); }
  /// Adds the unclaimed bytes and the packed files, and gives all that follows the flatbuffer.
  std::vector<Bytes> finish(const Appendix& appendix);

 private:
  void append(const Bytes& bytes);

  uint64_t end_;
  std::vector<Bytes> pieces_;
  std::map<std::pair<const uint8_t*, size_t>, uint64_t> placed_;
};

}  // namespace flatlens
