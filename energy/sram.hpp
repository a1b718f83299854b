/// What an SRAM of the arch costs, from the user's macro or from the CACTI table.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "energy/figure.hpp"
#include "energy/hardware.hpp"

namespace fxsim::energy {

/// An access moves one word of one bank. Leakage and area are those of all banks of all buffers.
struct SramCost {
  std::array<Figure, kSramFigureCount> figures;
  /// How the SRAM is put together, and what had to be tiled or clamped.
  std::string layout;
  /// Some figure is that of a larger memory, as the CACTI table has none so small.
  bool is_clamped = false;

  [[nodiscard]] double operator[](SramFigure figure) const { return figures[figure].value; }
};

/// `sram` must be present. Throws an InputError if it needs a node that the CACTI table lacks.
[[nodiscard]] SramCost sram_cost(const Sram& sram, std::string_view name, int technology_nm);

}  // namespace fxsim::energy
