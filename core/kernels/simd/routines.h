#pragma once

#include <cstdint>

// The inner loops, compiled once for each instruction set. Only plain structures cross this boundary: an inline
// function used on both sides could be linked in its AVX-512 form and crash an older CPU. Steps are in bytes.
namespace flatlens::simd {

/// What one 32-bit word of inputs and one of weights hold.
enum class Words : uint8_t {
  Float,
  Pairs,  ///< two int16 each
  Quads,  ///< four bytes of input and four int8 weights
};

/// How a sum is scaled, as the Rounding of the same name.
enum class Scaling : uint8_t {
  Twice,
  Once,     ///< only by multipliers that shift right by 2 or more
  Float32,  ///< the mantissa holds the bits of the scale
};

/// The last steps of an output element. Bytes are stored modulo 256, so one form serves int8 and uint8.
struct Finish {
  float realMin, realMax;
  int32_t zero, min, max;
  bool keepSums;  ///< stores int32 sums instead
  /// No result is below `zero`, and every multiplier shifts right by 2 to 23, which allows a shorter way to round.
  bool rectified;
  Scaling scaling;
};

/// Each vector of output channels has these rows of parameters, one after the other.
enum ParameterRow : uint8_t { Bias, Mantissa, LeftShift, RightShift, ParameterRows };

/// Part of a staged line: bytes of padding, then `count` pieces of `length` bytes from `offset` in the source's line.
struct StagePhase {
  int64_t padding, offset, count, length;
};

/// Copies lines, with their padding. It may write two vectors past the end.
struct StageJob {
  const uint8_t* source;
  const uint8_t* sourceEnd;
  uint8_t* target;
  int64_t lines, sourceLineStep, targetLineStep, sourceStep;
  const StagePhase* phases;
  int64_t phaseCount;
  uint8_t padding;
  uint8_t flip;  ///< XORed into each byte
  bool widen;    ///< then makes it an int16 and subtracts `zero`
  int16_t zero;
};

/// Multiplies lines of pixels by one panel of weights, laid out [word, channel]. A pixel's inputs are `runCount`
/// stretches of `runBytes` each.
struct ProductJob {
  Words words;
  const uint8_t* input;
  int64_t lines, pixels, inputLineStep, inputPixelStep;
  const int64_t* runOffsets;
  int64_t runCount, runBytes;
  const int32_t* weights;
  const int32_t* parameters;
  int32_t channels;
  uint8_t* output;
  int64_t outputLineStep, outputPixelStep;
  const int32_t* pixelTerms;  ///< null, or one to add to the sums of each pixel
  Finish finish;
};

/// Treats a line as one flat list of elements, whose weights and parameters repeat every `period` elements, a whole
/// number of vectors. Weights are [vector, tap, lane]. Inputs are floats or bytes, and are read past the end.
///
/// Quads take a block of four vectors at once, and four taps in a word. Their weights are [block, word, vector, lane].
struct DepthwiseJob {
  Words words;
  const uint8_t* input;
  int64_t lines, lineLength, period, inputLineStep, inputPeriodStep;
  const int64_t* tapOffsets;
  int64_t taps;
  const int32_t* weights;
  const int32_t* parameters;
  uint8_t* output;
  Finish finish;
  /// For quads: null, or for each word the bytes that the weights of all channels lack.
  const int32_t* rests;
  /// Not 0 for three words that are the rows of the filter. At most one of the two is above 1, and the stride is not
  /// above 2.
  int64_t stride, dilation;
};

/// Where quads hold an element of a block, counted in lanes across its vectors.
static constexpr int64_t zippedLane(int64_t element, int64_t lanes) {
  return element % 16 / 4 * lanes + element / 16 * 4 + element % 4;
}

/// One line of floats whose channels fill whole vectors. It reads the `rows` lines of the input that the filter meets
/// where they lie, and `weights` start at the first of those.
struct DirectDepthwiseJob {
  const uint8_t* input;
  int64_t rows, rowStep, width, channels, columns, stride, dilation, padding, outputWidth, taps;
  const int32_t* weights;
  const int32_t* parameters;
  uint8_t* output;
  Finish finish;
};

enum class StoredAs : uint8_t { Floats, Bytes, Nibbles };

/// Rows of inputs times weights that lie as in the file, a row for each channel, with float results.
///
/// Each 32-bit word of integer weights is spread over as many words as it takes to multiply them, 1, 2 or 4. Word j of
/// those has its weights j, j + that many, and so on, and the inputs must be in the same order and form.
struct StoredProductJob {
  StoredAs storedAs;
  const uint8_t* weights;
  int64_t depthWords, channels;
  int64_t channelWords;  ///< from one channel's weights to the next's
  int64_t depthStep;     ///< for floats that have a row for each input instead; otherwise 0
  const uint8_t* input;
  int64_t rows, inputRowStep;
  const float* inputScales;
  const int32_t* inputZeros;
  const float* weightScales;   ///< one for each channel, or else
  const uint8_t* blockScales;  ///< an even number of float16 for each
  int64_t blockWords;          ///< of stored weights; `depthWords` without blocks
  bool roundsScales;           ///< to bfloat16
  const float* bias;           ///< may be null
  uint8_t* output;
  int64_t outputRowStep;
  uint8_t* scratch;  ///< for a panel of spread words, and three more for each block
  Finish finish;
  bool outputInLanes;  ///< for `multiplyRowsInLanes`: a panel again, with a word for each channel
};

enum class Element : uint8_t { Float, Int8, UInt8 };

/// One line of pooled pixels, from the `rows` lines of the input that their windows cover.
struct PoolJob {
  Element element;
  bool average;
  const uint8_t* input;
  int64_t rows, width, channels, filter, stride, padding, outputWidth;
  uint8_t* output;
  Finish finish;
};

/// A blend of two columns or rows.
struct BlendStep {
  int32_t low, high, fixedWeight;
  float weight;
};

/// One line of a bilinear resize.
struct ResizeJob {
  Element element;
  const uint8_t* image;
  int64_t width, channels, outputWidth;
  BlendStep row;
  const BlendStep* columns;
  uint8_t* output;
  int32_t weightBits;  ///< of `fixedWeight`, or 0 to blend in float
  bool tiesUpward;     ///< in fixed point; otherwise away from zero
};

enum class Binary : uint8_t { Add, Sub, Mul, Div, Prelu, SquaredDifference, WeightedSum };

/// (x << left) * mantissa / 2^(31 + right), as `multiplyQuantized` rounds it.
struct Scale {
  int32_t mantissa, left, right;
};

/// The left shift of both operands of a quantized sum.
constexpr int32_t summandHeadroom = 20;

/// `count` elements of two operands. Quantized sums scale each operand and then the result, products only the
/// result. A PRELU scales what is not negative by `scales[0]`. A WeightedSum multiplies each operand by its mantissa,
/// and shifts the sum right with ties upward.
struct BinaryJob {
  Binary operation;
  Element element;
  const uint8_t* operands[2];
  bool stretched[2];  ///< one element stands for all
  int64_t count;
  int32_t zeros[2];

  Scale scales[2];
  Scale outputScale;
  uint8_t* output;
  Finish finish;
  int64_t runs = 1;     ///< it is done this many times,
  int64_t runSteps[2];  ///< with the operands moving on so
};

/// round(x / scale) + zero as bytes, with ties away from zero. With Scaling::Float32, x * (1 / scale) with ties to
/// even.
struct QuantizeJob {
  const uint8_t* input;
  int64_t count;
  float scale;
  uint8_t* output;
  Finish finish;
};

/// The first largest byte along the middle axis of [outer, depth, inner], after XOR with `flip`. `depth` < 2^23.
struct ArgMaxJob {
  const uint8_t* input;
  int64_t outer, depth, inner;
  uint8_t flip;
  int32_t* indices;
};

/// The values of a RowPlan, as bytes that are XORed with `flip`.
struct RowJob {
  const uint8_t* input;
  int64_t count;
  float gain, zero, lowest;
  bool tiesToEven;
  uint8_t flip;
  uint8_t* output;
};

/// Rows of floats, which may be replaced in place.
struct SoftmaxJob {
  const uint8_t* input;
  uint8_t* output;
  int64_t rows, length, rowStep;
  float beta;
};

/// In place, over as many rows in lanes as a panel is wide. The finish is that of the sum with the mask.
struct MaskedSoftmaxJob {
  uint8_t* scores;
  const uint8_t* mask;
  int64_t length;
  float beta;
  Finish finish;
};

struct Routines {
  const char* name;
  int lanes;         ///< 32-bit words in a vector
  int panelVectors;  ///< the widest panel of a ProductJob
  bool hasQuads;
  bool hasSignedQuads;  ///< their inputs are int8 rather than uint8
  void (*stage)(const StageJob&);
  void (*multiply)(const ProductJob&);
  void (*multiplyStored)(const StoredProductJob&);  ///< for at most one panel of channels
  /// Writes the job's input of floats to its scratch as a panel, which has for each word the fewest vectors that hold
  /// all rows.
  void (*turnRows)(const StoredProductJob&);
  void (*multiplyRowsInLanes)(const StoredProductJob&);  ///< whose input is such a panel
  /// Of quads, for one channel whose weights lie side by side. It stores the sums of all pixels in a row.
  void (*sumPixels)(const ProductJob&);
  void (*depthwise)(const DepthwiseJob&);
  void (*directDepthwise)(const DirectDepthwiseJob&);
  void (*pool)(const PoolJob&);
  void (*resize)(const ResizeJob&);
  void (*binary)(const BinaryJob&);
  void (*quantize)(const QuantizeJob&);
  /// (x - zero) * scale
  void (*dequantize)(Element, const uint8_t* input, uint8_t* output, int64_t count, int32_t zero, float scale);
  void (*argMax)(const ArgMaxJob&);
  void (*widenRange)(const uint8_t* floats, int64_t count, float& lowest, float& highest);
  void (*quantizeRow)(const RowJob&);
  float (*largestMagnitude)(const uint8_t* floats, int64_t count);  ///< NaN if there is one
  /// The length without the last values that are at most `cutoff`, provided that some value is not negative.
  int64_t (*unmaskedLength)(const uint8_t* floats, int64_t length, float cutoff);
  void (*sumRows)(const uint8_t* floats, uint8_t* output, int64_t rows, int64_t length, float divisor);
  void (*softmax)(const SoftmaxJob&);
  void (*softmaxInLanes)(const MaskedSoftmaxJob&);
  void (*squareRoot)(const uint8_t* input, uint8_t* output, int64_t count);
  void (*sigmoid)(const uint8_t* input, uint8_t* output, int64_t count);
  void (*gelu)(const uint8_t* input, uint8_t* output, int64_t count);  ///< with the bits of fdlibm's erfcf
};

extern const Routines portableRoutines;
extern const Routines dotProductRoutines;  ///< only on Arm64
extern const Routines avx2Routines;        ///< only on x86-64
extern const Routines avx512Routines;      ///< likewise

}  // namespace flatlens::simd
