#pragma once

#include "fixed/row_kernel.hpp"

namespace fxsim::fixed {

inline constexpr int kMaxAddAlignment = 28;

/// a * 2^a_shift + b * 2^b_shift, exactly. The shifts run from 0 to kMaxAddAlignment.
std::unique_ptr<RowKernel> add_kernel(Format a, int a_shift, Format b, int b_shift);

}  // namespace fxsim::fixed
