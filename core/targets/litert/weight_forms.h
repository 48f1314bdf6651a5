#pragma once

#include "core/ops/declared_op.h"

// Which ways of storing weights each release takes, as its own wheel shows with the default kernels on x86-64.
// The figures are in tests/data/weight_forms.json.
namespace flatlens {

/// Whether LiteRT's kernel computes rightly with integer weights in that form.
bool liteRtTakesWeights(const DeclaredOp& op);
/// The first release from which all do, where the operator's version does not tell it. Otherwise empty.
std::string_view firstReleaseWithForm(const DeclaredOp& op);

}  // namespace flatlens
