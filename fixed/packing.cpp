#include "fixed/packing.hpp"

#include <cstring>

#include "fixed/arithmetic.hpp"
#include "fixed/simd.hpp"

namespace fxsim::fixed {

void pack(std::span<const Value> values, int bits, std::uint8_t* bytes, std::uint64_t first_bit) {
  bytes += first_bit / 8;
  int held_bits = static_cast<int>(first_bit % 8);
  if (bits == 8 && held_bits == 0) {
    vectorized([=] { std::copy(values.begin(), values.end(), bytes); });
    return;
  }
  const auto low = [](int count) { return (std::uint64_t{1} << count) - 1; };
  std::uint64_t held = *bytes & low(held_bits);
  for (const Value value : values) {
    held |= (static_cast<std::uint64_t>(value) & low(bits)) << held_bits;
    held_bits += bits;
    if (held_bits >= 32) {
      std::memcpy(bytes, &held, 4);
      bytes += 4;
      held >>= 32;
      held_bits -= 32;
    }
  }
  for (; held_bits >= 8; held_bits -= 8, held >>= 8) *bytes++ = static_cast<std::uint8_t>(held);
  if (held_bits > 0) *bytes = static_cast<std::uint8_t>(held | (*bytes & ~low(held_bits)));
}

void unpack(const std::uint8_t* bytes, std::uint64_t first_bit, Format format, std::span<Value> values) {
  vectorized([=, min = format.min(), max = format.max()] {
    if (format.bits == 8 && first_bit % 8 == 0) {
      const std::uint8_t* __restrict from = bytes + first_bit / 8;
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = wrap<Value>(from[i], static_cast<Value>(min), static_cast<Value>(max));
      }
      return;
    }
    std::uint64_t bit = first_bit;
    for (Value& value : values) {
      std::uint64_t word = 0;
      std::memcpy(&word, bytes + bit / 8, sizeof word);
      value = static_cast<Value>(wrap<std::int64_t>(static_cast<std::uint32_t>(word >> bit % 8), min, max));
      bit += format.bits;
    }
  });
}

}  // namespace fxsim::fixed
