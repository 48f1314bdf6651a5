#include "core/kernels/simd/portable_layer.h"
// The layer comes first.
#include "core/kernels/simd/all_routines.h"

constinit const flatlens::simd::Routines flatlens::simd::portableRoutines = routinesNamed("portable");
