/// Turns counts into picojoules.
#pragma once

#include <array>

#include "energy/costs.hpp"
#include "energy/counters.hpp"
#include "energy/parts.hpp"

namespace fxsim::energy {

struct MemoryEnergy {
  double read_pj = 0;
  double write_pj = 0;
};

struct Energy {
  /// In pJ: the units, the memories, then leakage. The names are the same for every design.
  Parts parts;
  std::array<MemoryEnergy, kMemoryCount> memories{};

  [[nodiscard]] double total_pj() const { return total(parts); }
};

/// The energy of one word; zero for an SRAM that the design lacks.
[[nodiscard]] MemoryEnergy word_energy(const Costs& costs, std::size_t memory);

/// Linear in the counters, so layers' energies add up to their run's.
[[nodiscard]] Energy price(const Counters& counters, const Costs& costs);

[[nodiscard]] double seconds_of(std::uint64_t cycles, const Hardware& hardware);

}  // namespace fxsim::energy
