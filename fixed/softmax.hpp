#pragma once

#include "fixed/row_kernel.hpp"

namespace fxsim::fixed {

/// The fractional bits of a probability before its write-back.
inline constexpr int kSoftmaxFrac = 48;

/// The softmax of rows whose values have `frac` fractional bits. docs/arithmetic.md gives every step.
std::unique_ptr<RowKernel> softmax_kernel(int frac);

}  // namespace fxsim::fixed
