#include "energy/sram.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "energy/cacti.hpp"

namespace fxsim::energy {
namespace {

/// Equal blocks: `across` side by side make a word and are accessed together; one of `deep` such rows is.
struct Tiling {
  double across = 1;
  double deep = 1;

  [[nodiscard]] double blocks() const { return across * deep; }

  /// The whole's figure, from a block's.
  [[nodiscard]] double scale(std::size_t figure, double value) const {
    if (figure == kCycleNs) return value;
    return value * (figure == kReadPj || figure == kWritePj ? across : blocks());
  }
};

struct Shape {
  double bytes = 0;
  double word_bits = 0;

  [[nodiscard]] std::string text() const {
    return fmt::format("{:.6g} KiB x {:.6g} bits", bytes / 1024, word_bits);
  }
  friend bool operator==(const Shape&, const Shape&) = default;
};

/// A memory of any shape, from blocks that lie in CACTI's table.
SramCost from_cacti(Shape shape, int node_nm) {
  Tiling tiling{.across = std::ceil(shape.word_bits / cacti::kMaxWordBits)};
  tiling.deep = std::max(1.0, std::ceil(shape.bytes / tiling.across / cacti::kMaxBytes));
  const Shape block{shape.bytes / tiling.blocks(), shape.word_bits / tiling.across};
  const Shape priced{std::max(block.bytes, cacti::min_bytes(block.word_bits)),
                     std::max(block.word_bits, cacti::kMinWordBits)};

  SramCost cost{.figures = {}, .layout = shape.text(), .is_clamped = priced != block};
  if (tiling.blocks() > 1) {
    cost.layout += fmt::format(", beyond CACTI's table and so built from {} wide x {} deep of {}",
                               tiling.across, tiling.deep, block.text());
  }
  if (cost.is_clamped) cost.layout += ", below CACTI's table and so priced as " + priced.text();
  const auto values = cacti::look_up(node_nm, priced.bytes, priced.word_bits);
  for (std::size_t i = 0; i < kSramFigureCount; ++i) {
    cost.figures[i] = {tiling.scale(i, values[i]),
                       fmt::format("CACTI 7.0, {} nm, low standby power", node_nm)};
  }
  return cost;
}

void tile(SramCost& cost, Tiling tiling) {
  for (std::size_t i = 0; i < kSramFigureCount; ++i)
    cost.figures[i].value = tiling.scale(i, cost.figures[i].value);
}

bool is_complete(const SramMacro& macro) {
  return std::all_of(macro.figures.begin(), macro.figures.end(),
                     [](auto figure) { return figure.has_value(); });
}

SramCost from_macros(Shape bank, const SramMacro& macro, int node_nm) {
  const double words = std::max(1.0, std::ceil(bank.bytes * 8 / bank.word_bits));
  const double depth = macro.depth ? *macro.depth : words;
  const double width = macro.width ? *macro.width : bank.word_bits;

  SramCost cost = is_complete(macro) ? SramCost{} : from_cacti({depth * width / 8, width}, node_nm);
  for (std::size_t i = 0; i < kSramFigureCount; ++i) {
    if (!macro.figures[i]) continue;
    cost.figures[i] = {*macro.figures[i], macro.source.empty() ? "the arch's macro" : macro.source};
  }
  const Tiling tiling{std::ceil(bank.word_bits / width), std::ceil(words / depth)};
  tile(cost, tiling);
  cost.layout =
      fmt::format("{}, from {} wide x {} deep macros of {} words x {} bits{}", bank.text(), tiling.across,
                  tiling.deep, depth, width, cost.layout.empty() ? "" : " (" + cost.layout + ")");
  return cost;
}

void require_node(std::string_view name, int node_nm) {
  const std::vector<int> nodes = cacti::nodes();
  if (std::count(nodes.begin(), nodes.end(), node_nm) != 0) return;
  fail(
      "technology_nm: there are no SRAM figures for {} nm; use one of {}, or give memories.{}.macro with "
      "read_pj, write_pj, leakage_mw, area_mm2 and cycle_ns",
      node_nm, fmt::join(nodes, ", "), name);
}

}  // namespace

SramCost sram_cost(const Sram& sram, std::string_view name, int technology_nm) {
  if (!sram.has_macro || !is_complete(sram.macro)) require_node(name, technology_nm);
  const int banks = sram.buffers * sram.banks;
  const Shape bank{sram.kib * 1024 / banks, static_cast<double>(sram.word_bits)};
  SramCost cost =
      sram.has_macro ? from_macros(bank, sram.macro, technology_nm) : from_cacti(bank, technology_nm);
  tile(cost, {.deep = static_cast<double>(banks)});
  cost.layout = fmt::format("{} {} of {}", banks, banks == 1 ? "bank" : "banks", cost.layout);
  return cost;
}

}  // namespace fxsim::energy
