#include "energy/cacti.hpp"

#include <algorithm>
#include <cmath>

#include "energy/data.hpp"

namespace fxsim::energy::cacti {
namespace {

/// The weight of a grid line at `grid`, where grid lines are a factor of two apart.
double weight_of(double grid, double wanted) { return std::max(0.0, 1 - std::abs(std::log2(wanted / grid))); }

}  // namespace

std::vector<int> nodes() {
  std::vector<int> found;
  for (const data::CactiRow& row : data::kCactiRows) {
    if (std::count(found.begin(), found.end(), row.node_nm) == 0)
      found.push_back(static_cast<int>(row.node_nm));
  }
  return found;
}

std::array<double, kSramFigureCount> look_up(int node_nm, double bytes, double word_bits) {
  std::array<double, kSramFigureCount> figures{};
  figures.fill(1);
  for (const data::CactiRow& row : data::kCactiRows) {
    if (row.node_nm != node_nm) continue;
    const double weight = weight_of(row.capacity_bytes, bytes) * weight_of(row.word_bits, word_bits);
    const std::array corner{row.read_pj, row.write_pj, row.leakage_mw, row.area_mm2, row.cycle_ns};
    for (std::size_t i = 0; i < kSramFigureCount; ++i) figures[i] *= std::pow(corner[i], weight);
  }
  return figures;
}

}  // namespace fxsim::energy::cacti
