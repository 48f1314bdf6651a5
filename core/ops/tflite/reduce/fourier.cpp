#include <bit>

#include <unsupported/Eigen/FFT>

#include "core/ops/catalog.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

OutputTypes fourierRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Float32});
  Shape shape = expectRankFrom(c, 0, 2);
  expectShape(c, 1, {2});
  const Shape lengths = listedShape(c, 1);
  for (const uint32_t length : lengths)
    require(std::has_single_bit(length), "its fft_length {} is not a power of two", length);
  shape[shape.size() - 2] = lengths[0];
  shape.back() = lengths[1] / 2 + 1;
  return {{ElementType::Complex64, shape}};
}

using Spectrum = std::vector<std::complex<double>>;

/// Rows first, then columns, in double precision as in LiteRT.
void realFourierTransform(KernelCall& call) {
  const std::span<const float> input = call.input<float>(0);
  const std::span<std::complex<float>> output = call.output<std::complex<float>>();
  if (output.empty()) return;
  const int64_t inputHeight = call.shape(0)[call.rank(0) - 2];
  const int64_t inputWidth = call.shape(0).back();
  const std::vector<int64_t> lengths = call.integers(1);
  const int64_t height = lengths[0];
  const int64_t kept = call.outputShape().back();

  Eigen::FFT<double> fft;
  const auto transformed = [&](const Spectrum& line) {
    Spectrum result = line;
    // Eigen cannot take a single point, which is its own transform.
    if (line.size() > 1) fft.fwd(result.data(), line.data(), std::ssize(line));
    return result;
  };
  Array work = Array::zeros({ElementType::Complex128, {toDimension(height), toDimension(kept)}});
  const std::span<std::complex<double>> rows = work.writable<std::complex<double>>();
  Spectrum row(lengths[1]);
  Spectrum column(height);
  for (int64_t plane = 0; plane * height * kept < std::ssize(output); ++plane) {
    for (int64_t y = 0; y < std::min(height, inputHeight); ++y) {
      std::copy_n(input.begin() + (plane * inputHeight + y) * inputWidth, std::min(inputWidth, lengths[1]),
                  row.begin());
      std::copy_n(transformed(row).begin(), kept, rows.begin() + y * kept);
    }
    for (int64_t x = 0; x < kept; ++x) {
      for (int64_t y = 0; y < height; ++y) column[y] = rows[y * kept + x];
      const Spectrum done = transformed(column);
      for (int64_t y = 0; y < height; ++y) output[(plane * height + y) * kept + x] = done[y];
    }
  }
}

const Family fourier([](Catalog& ops) {
  using enum ElementType;
  ops.add("RFFT2D", Category::Math, {"input", "fft_length"}, "Rfft2dOptions",
          "The Fourier transform of real numbers over the last two axes, cut or padded to fft_length.")
      .computes(fourierRule, {Float32, unprepared<realFourierTransform>})
      .versions({"2.5"});
});

}  // namespace

}  // namespace flatlens
