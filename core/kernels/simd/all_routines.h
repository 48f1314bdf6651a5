#pragma once

// The routines, written once. A target's file includes this after defining its vector layer:
//
//   lanes, Ints, Floats          a vector of 32-bit numbers
//   panelVectors, tileSums       the widest tile of a product, and how many vectors of sums the registers hold
//   loadWords, storeWords        the first `count` lanes, or all when `count` is larger
//   loadBytes, storeBytes        likewise, with one unsigned byte in memory for each lane
//   packBytes, storeQuarters     four vectors saturated to int8, and at most `count` bytes of some of them
//   zipBytes, packGroups         words that have one byte of each of four vectors, in the order of `zippedLane`, and
//                                the packBytes that undoes that order; only with quads
//   loadBytePairs                a full vector of 16-bit lanes from unsigned bytes
//   addPairProducts              sum + the two products of 16-bit halves
//   hasQuads, addQuadProducts    sum + the four products of an input byte and a signed one, if there is an instruction
//   hasSignedQuads               whether that input byte is signed
//   timesNumberAt                floats times one in memory; only on AVX-512
//   highProducts                 `doublingHighMultiply` by a mantissa that is not negative
//   halvedProducts               half of that, rounded down
//   upperProducts                the upper 32 bits of each product
//   fusedMultiplyAdd             rounded once
//   multiplyAdd                  with an exact product, and the sum rounded once or twice, whichever is faster
//   squareRoots                  as sqrtf
//   lookUp                       a table of 16 floats, by the last bits of each lane
//   gatheredLanes                the lanes whose bits are set, moved to the front
//   scatteredLanes               the reverse, into another vector
//   largestLane, laneBits        the maximum across a vector, and a bit for each lane where a comparison holds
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
          turnRows,
          multiplyRowsInLanes,
          sumPixels,
          convolveDepthwise,
          convolveFloatsInPlace,
          poolLine,
          resizeLine,
          combineElements,
          quantizeFloats,
          dequantizeBytes,
          findLargestBytes,
          widenRange,
          quantizeRowValues,
          largestMagnitude,
          unmaskedLength,
          sumRows,
          softmaxRows,
          softmaxInLanes,
          rootsOfFloats,
          sigmoidOfFloats,
          geluOfFloats};
}

}  // namespace
}  // namespace flatlens::simd
