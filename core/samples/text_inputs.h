#pragma once

#include "core/runtime/entry_point.h"
#include "core/tensor/array.h"

// Tokens as the inputs of an encoder or a decoder.
namespace flatlens {

enum class TextRole : uint8_t { Ids, Positions, Segments, Mask, Cache, Unknown };

/// Each input's, from its name or else from the table that it looks up in.
std::vector<TextRole> textRoles(const Model& model, const EntryPoint& entry);

/// The values of all inputs for those tokens, which follow `position` others. Caches are left null. Fails when the
/// tokens do not fit, or an input has no known role.
std::vector<ArrayPtr> textInputs(const Model& model, const EntryPoint& entry, std::span<const TextRole> roles,
                                 std::span<const int32_t> tokens, int32_t position = 0);

/// The last axis of its input of ids; nothing where that is dynamic.
std::optional<int32_t> tokenRoom(const Model& model, const EntryPoint& entry, std::span<const TextRole> roles);

}  // namespace flatlens
