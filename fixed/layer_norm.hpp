#pragma once

#include "fixed/row_kernel.hpp"

namespace fxsim::fixed {

/// The fractional bits of a normalized value, before the gain multiplies it.
inline constexpr int kNormalizedFrac = 16;
inline constexpr int kMaxEpsilonBits = 100;

/// Normalizes rows of `length` values and multiplies by the gain; the write-back adds the bias.
/// `epsilon` is at least 1, in the units of length^2 * variance. docs/arithmetic.md gives every step.
std::unique_ptr<RowKernel> layer_norm_kernel(std::size_t length, Wide epsilon, Format gain);

}  // namespace fxsim::fixed
