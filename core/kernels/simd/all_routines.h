#pragma once

// The routines, written once. A target's file includes this after defining its vector layer:
//
//   lanes, Ints, Floats          a vector of 32-bit numbers; Doubles is as large
//   panelVectors, tileSums       the widest tile of a product, and how many vectors of sums the registers hold
//   loadWords, storeWords        the first `count` lanes, or all when `count` is larger
//   loadBytes, storeBytes        likewise, with one unsigned byte in memory for each lane
//   packBytes, storeQuarter      four vectors saturated to int8, and `count` bytes of one of them
//   zipBytes                     words that have one byte of each of four vectors; only with quads
//   loadBytePairs                a full vector of 16-bit lanes from unsigned bytes
//   addPairProducts              sum + the two products of 16-bit halves
//   hasQuads, addQuadProducts    sum + the four products of an input byte and a signed one, if there is an instruction
//   hasSignedQuads               whether that input byte is signed
//   timesNumberAt                floats times one in memory; only on AVX-512
//   highProducts                 `doublingHighMultiply` by a mantissa that is not negative
//   halvedProducts               half of that, rounded down
//   upperProducts                the upper 32 bits of each product
//   fusedMultiplyAdd             rounded once
//   multiplyAdd                  rounded once or twice, whichever is faster
//   largestLane, anyLane         the maximum across a vector, and whether a comparison holds in any lane
//
// Everything has internal linkage and uses nothing of the standard library; routines.h says why.

#include "core/kernels/simd/depthwise_routines.h"
#include "core/kernels/simd/elementwise_routines.h"
#include "core/kernels/simd/exponential_routines.h"
#include "core/kernels/simd/gelu_routines.h"
#include "core/kernels/simd/image_routines.h"
#include "core/kernels/simd/layer_routines.h"
#include "core/kernels/simd/stored_routines.h"

namespace flatlens::simd {
namespace {

constexpr Routines routinesNamed(const char* name) {
  return {name,
          lanes,
          panelVectors,
          hasQuads,
          hasSignedQuads,
          stagePieces,
          multiplyPanel,
          multiplyStoredPanel,
          convolveDepthwise,
          convolveFloatsInPlace,
          poolLine,
          resizeLine,
          combineElements,
          quantizeFloats,
          findLargestBytes,
          widenRange,
          quantizeRowValues,
          largestMagnitude,
          unmaskedLength,
          softmaxRows,
          sigmoidOfFloats,
          geluOfFloats};
}

}  // namespace
}  // namespace flatlens::simd
