#pragma once

namespace flatlens {

inline constexpr float seluScale = 1.0507009873554805F;
inline constexpr float seluAlpha = 1.6732632423543772F;

}  // namespace flatlens
