/// The inner loop of Gemm: 16-bit operands, summed in 32 bits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fxsim::fixed {

/// The rows of x that share one load of w. With two vectors of sums for each, AVX2's registers are full.
inline constexpr std::size_t kKernelRows = 6;

struct PackedProduct {
  const std::int16_t* x;
  std::size_t x_stride;
  /// As PackedWeights lays it out.
  const std::int16_t* w;
  std::size_t panel_size;
  /// Its rows have room for the padded columns, which may be overwritten.
  std::int32_t* sums;
  std::size_t sums_stride;
  std::size_t rows;
  std::size_t cols;
  std::size_t pairs;
};

/// sums = x * w. The caller makes sure that no sum leaves 32 bits.
void multiply_packed(const PackedProduct& product);

}  // namespace fxsim::fixed
