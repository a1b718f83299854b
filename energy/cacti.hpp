/// The table of single-bank SRAMs in data/cacti_sram.csv.
#pragma once

#include <array>
#include <vector>

#include "energy/hardware.hpp"

namespace fxsim::energy::cacti {

inline constexpr double kMinWordBits = 32;
inline constexpr double kMaxWordBits = 512;
inline constexpr double kMaxBytes = 4 << 20;

/// The table's nodes, in nm.
[[nodiscard]] std::vector<int> nodes();

/// The smallest capacity that the table has for words of this width.
[[nodiscard]] constexpr double min_bytes(double word_bits) { return word_bits > 256 ? 2048 : 1024; }

/// Interpolates the logarithm of each figure over those of capacity and width, which must lie in the table.
[[nodiscard]] std::array<double, kSramFigureCount> look_up(int node_nm, double bytes, double word_bits);

}  // namespace fxsim::energy::cacti
