/// How large a layer's tiles are. It depends on the SRAMs' capacities and on no bandwidth, so a faster port
/// or DRAM runs the same commands, and can only finish sooner.
#pragma once

#include "models/design.hpp"

namespace fxsim::models {

struct Tiling {
  std::uint64_t rows = 1;
  std::uint64_t cols = 1;
  /// The reduction that one command adds. If it is not all of it, a tile is one fold, whose sums stay in the
  /// array.
  std::uint64_t depth = 0;
  /// An operand whose buffer holds the tile's whole reduction is loaded once for all of its commands.
  bool whole_a = true;
  bool whole_b = true;
  /// The rows that one command writes. If they are not all, a tile is one fold, which drains in pieces.
  std::uint64_t out_rows = 1;
  /// The outer loop runs over rows, and not over columns.
  bool rows_outer = true;
};

/// The tiling with the least DRAM traffic, and of those the fewest tiles, for `op` with `rows` rows. Fails if
/// a buffer cannot hold one edge of the array.
[[nodiscard]] Tiling choose_tiling(const traces::Op& op, std::uint64_t rows, const pe::Setup& setup,
                                   const Arch& arch);

}  // namespace fxsim::models
