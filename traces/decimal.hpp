#pragma once

#include "fixed/format.hpp"

namespace fxsim::traces {

/// min(floor(number * factor * 2^exponent), most), exactly. `number` is not negative, and counts as the
/// shortest decimal that reads back as it, which is what its author typed: 0.3 * 10 is 3, though the double
/// is below 0.3.
[[nodiscard]] fixed::UnsignedWide floor_of_product(double number, std::uint64_t factor, int exponent,
                                                   fixed::UnsignedWide most);

}  // namespace fxsim::traces
