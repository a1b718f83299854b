#include "models/tiling.hpp"

#include <tuple>

namespace fxsim::models {
namespace {

using fixed::ceil_div;
using std::uint64_t;

constexpr uint64_t kUnlimited = UINT64_MAX;
/// However large an SRAM is, one transfer moves at most this many elements.
constexpr uint64_t kMaxTransfer = uint64_t{1} << 26;

/// How many elements a buffer of each SRAM holds; for the parameters, how many channels.
struct Capacity {
  uint64_t a;
  uint64_t b;
  uint64_t out;
  uint64_t channels;
};

Capacity capacity_for(const traces::Op& op, const pe::Setup& setup, const Arch& arch) {
  const bool on_array = op.unit == traces::Unit::array;
  const uint64_t row_edge = on_array ? arch.rows : 1;
  const uint64_t col_edge = on_array ? arch.cols : 1;
  const auto holds = [&](energy::Memory memory, uint64_t bits, uint64_t edge, uint64_t padding_bits = 0) {
    const energy::Sram& sram = arch.srams[memory];
    const uint64_t needed = edge * bits + padding_bits;
    if (sram.buffer_bits() < needed) {
      fail(
          "{}: memories.{}.kib is {} in {}, but its two buffers must each hold {} values of {} bits; give it "
          "{} or more",
          op.where, energy::kMemoryNames[memory], sram.kib, arch.source, edge, bits,
          static_cast<double>(ceil_div(needed, 8) * sram.buffers) / 1024);
    }
    return std::min((sram.buffer_bits() - padding_bits) / bits, kMaxTransfer);
  };
  uint64_t channel_bits = 0;
  uint64_t padding_bits = 0;
  for (const auto& format : setup.parameters) {
    if (!format) continue;
    if (channel_bits != 0) padding_bits += 7;  // It starts on a whole byte.
    channel_bits += format->bits;
  }
  return {holds(energy::kInput, setup.product.x.bits, row_edge),
          op.b ? holds(energy::kWeight, setup.b.bits, col_edge) : kUnlimited,
          holds(energy::kOutput, setup.product.writeback.format.bits, col_edge),
          channel_bits != 0
              ? holds(energy::kParameter, channel_bits, std::min(col_edge, op.cols), padding_bits)
              : kUnlimited};
}

/// All of `size` if `most` allows, or else whole edges.
uint64_t whole_edges(uint64_t size, uint64_t most, uint64_t edge) {
  return most >= size ? size : most / edge * edge;
}

Tiling tile_rows(const traces::Op& op, uint64_t rows, const Capacity& capacity, uint64_t lanes) {
  const uint64_t elements = std::min({capacity.a, capacity.b, capacity.out});
  const uint64_t longest = std::min(elements, capacity.channels);
  if (op.cols > longest) return {.cols = whole_edges(op.cols, longest, std::min(lanes, longest))};
  rows = std::min(rows, elements / op.cols);
  return {.rows = rows, .cols = op.cols, .out_rows = rows};
}

Tiling tile_product(const traces::Op& op, uint64_t rows, const Capacity& capacity, const pe::Setup& setup,
                    const pe::ArrayShape& array) {
  const auto cost = [&](const Tiling& tiling) {
    const uint64_t row_tiles = ceil_div(rows, tiling.rows);
    const uint64_t col_tiles = ceil_div(op.cols, tiling.cols);
    // An operand stays while the inner loop runs over the other, or for good if it is a single tile.
    const bool a_stays = tiling.whole_a && (tiling.rows_outer || row_tiles == 1);
    const bool b_stays = tiling.whole_b && (!tiling.rows_outer || col_tiles == 1);
    const fixed::Wide traffic = fixed::Wide{rows} * setup.product.x.bits * (a_stays ? 1 : col_tiles) +
                                fixed::Wide{op.cols} * setup.b.bits * (b_stays ? 1 : row_tiles);
    return std::tuple(traffic, fixed::Wide{row_tiles} * col_tiles);
  };
  const auto better = [&](const Tiling& best, Tiling tiling) {
    Tiling swapped = tiling;
    swapped.rows_outer = false;
    return std::min({best, tiling, swapped},
                    [&](const Tiling& a, const Tiling& b) { return cost(a) < cost(b); });
  };

  Tiling fold{.rows = std::min(array.rows, rows), .cols = std::min(array.cols, op.cols)};
  fold.depth = std::min({op.depth, capacity.a / fold.rows, capacity.b / fold.cols});
  fold.whole_a = capacity.a / fold.rows >= op.depth;
  fold.whole_b = capacity.b / fold.cols >= op.depth;
  fold.out_rows = std::min(fold.rows, capacity.out / fold.cols);
  Tiling best = better(fold, fold);
  if (fold.depth < op.depth || fold.out_rows < fold.rows) return best;

  // Taller tiles leave less of the output buffer for columns. Try heights that fall by an eighth at a time.
  const uint64_t most_cols = std::min(capacity.b / op.depth, capacity.channels);
  uint64_t height = whole_edges(rows, std::min(capacity.a / op.depth, capacity.out / fold.cols), array.rows);
  for (; height != 0; height = whole_edges(rows, height - ceil_div(height, 8), array.rows)) {
    const uint64_t width = whole_edges(op.cols, std::min(most_cols, capacity.out / height), array.cols);
    best = better(best, {.rows = height, .cols = width, .depth = op.depth, .out_rows = height});
  }
  return best;
}

}  // namespace

Tiling choose_tiling(const traces::Op& op, uint64_t rows, const pe::Setup& setup, const Arch& arch) {
  const Capacity capacity = capacity_for(op, setup, arch);
  if (op.unit == traces::Unit::array) return tile_product(op, rows, capacity, setup, arch.array());
  return tile_rows(op, rows, capacity, arch.lanes_of(op.unit));
}

}  // namespace fxsim::models
