#pragma once

#include <array>
#include <cstdint>

namespace fxsim::fixed {

/// The fractional bits of a table's entries.
inline constexpr int kTableFrac = 24;
/// The fractional bits of a position in a table.
inline constexpr int kPositionFrac = 16;

/// A falling function, read between its entries, which lie 2^StepBits positions apart.
template <int StepBits, std::size_t Size>
constexpr std::int32_t interpolate(const std::array<std::int32_t, Size>& table, std::int32_t position) {
  const std::int32_t* entries = table.data();
  const std::int32_t index = position >> StepBits;
  const std::int32_t fall = entries[index] - entries[index + 1];
  return entries[index] - ((fall * (position & ((1 << StepBits) - 1))) >> StepBits);
}

}  // namespace fxsim::fixed
