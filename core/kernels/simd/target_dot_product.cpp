// The portable layer again, compiled for the dot-product instructions of Armv8.2.

#ifdef __aarch64__

#include "core/kernels/simd/portable_layer.h"
// The layer comes first.
#include "core/kernels/simd/all_routines.h"

constinit const flatlens::simd::Routines flatlens::simd::dotProductRoutines = routinesNamed("dotprod");

#endif
