#pragma once

#include "fixed/row_kernel.hpp"

namespace fxsim::fixed {

/// x * Phi(x), with kTableFrac more fractional bits than x's `frac`. docs/arithmetic.md gives every step.
std::unique_ptr<RowKernel> gelu_kernel(Format x, int frac);

}  // namespace fxsim::fixed
