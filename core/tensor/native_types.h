#pragma once

#include <complex>
#include <type_traits>

#include "core/base/error.h"
#include "core/tensor/element_type.h"
#include "core/tensor/half.h"

// Between element types and the C++ types that hold them in memory.
namespace flatlens {

template <typename T>
constexpr ElementType elementTypeOf() {
  if constexpr (std::is_same_v<T, float>) return ElementType::Float32;
  if constexpr (std::is_same_v<T, double>) return ElementType::Float64;
  if constexpr (std::is_same_v<T, Half>) return ElementType::Float16;
  if constexpr (std::is_same_v<T, BFloat16>) return ElementType::BFloat16;
  if constexpr (std::is_same_v<T, int8_t>) return ElementType::Int8;
  if constexpr (std::is_same_v<T, int16_t>) return ElementType::Int16;
  if constexpr (std::is_same_v<T, int32_t>) return ElementType::Int32;
  if constexpr (std::is_same_v<T, int64_t>) return ElementType::Int64;
  if constexpr (std::is_same_v<T, uint8_t>) return ElementType::UInt8;
  if constexpr (std::is_same_v<T, uint16_t>) return ElementType::UInt16;
  if constexpr (std::is_same_v<T, uint32_t>) return ElementType::UInt32;
  if constexpr (std::is_same_v<T, uint64_t>) return ElementType::UInt64;
  if constexpr (std::is_same_v<T, bool>) return ElementType::Bool;
  if constexpr (std::is_same_v<T, std::complex<float>>) return ElementType::Complex64;
  if constexpr (std::is_same_v<T, std::complex<double>>) return ElementType::Complex128;
  return ElementType::Variant;
}

/// Calls `visit.operator()<T>()` for the one of the listed types that holds `type`, or fails naming the type:
///
///     dispatch<float, int32_t>(array.type(), [&]<typename T>() { ... });
template <typename First, typename... Others, typename Visitor>
decltype(auto) dispatch(ElementType type, Visitor&& visit) {
  if (memoryType(type) == elementTypeOf<First>()) return visit.template operator()<First>();
  if constexpr (sizeof...(Others) > 0)
    return dispatch<Others...>(type, visit);
  else
    fail("the type {} is not supported here", type);
}

template <typename Visitor>
decltype(auto) dispatchInteger(ElementType type, Visitor&& visit) {
  return dispatch<int32_t, int64_t, int8_t, uint8_t, int16_t, uint16_t, uint32_t, uint64_t>(type, visit);
}

/// Every type that is a real number or a truth value. `toDouble` and `fromDouble` convert them all.
template <typename Visitor>
decltype(auto) dispatchReal(ElementType type, Visitor&& visit) {
  return dispatch<float, int8_t, uint8_t, int32_t, int64_t, int16_t, uint16_t, uint32_t, uint64_t, bool, double, Half,
                  BFloat16>(type, visit);
}

template <typename T>
double toDouble(T value) {
  if constexpr (std::is_arithmetic_v<T>)
    return static_cast<double>(value);
  else
    return static_cast<float>(value);
}

/// The value must be within an integer type's range.
template <typename T>
T fromDouble(double value) {
  if constexpr (std::is_arithmetic_v<T>)
    return static_cast<T>(value);
  else
    return T(static_cast<float>(value));
}

}  // namespace flatlens
