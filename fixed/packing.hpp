/// Elements packed end to end, least significant bit first, as SRAMs and DRAM hold them.
#pragma once

#include <cstddef>
#include <span>

#include "fixed/format.hpp"

namespace fxsim::fixed {

/// unpack() may read this many bytes past the last element.
inline constexpr std::size_t kUnpackSlack = 8;

/// Writes the low `bits` of each value, from `first_bit` on. Other bits of the first and last byte are kept.
void pack(std::span<const Value> values, int bits, std::uint8_t* bytes, std::uint64_t first_bit);

void unpack(const std::uint8_t* bytes, std::uint64_t first_bit, Format format, std::span<Value> values);

}  // namespace fxsim::fixed
