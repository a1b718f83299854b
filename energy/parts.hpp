#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "energy/counters.hpp"

namespace fxsim::energy {

/// A share of a design's energy or area.
struct Part {
  std::string name;
  double value = 0;
};
using Parts = std::vector<Part>;

[[nodiscard]] inline double total(const Parts& parts) {
  return std::accumulate(parts.begin(), parts.end(), 0.0,
                         [](double sum, const Part& part) { return sum + part.value; });
}

/// "input_sram", or "dram".
[[nodiscard]] inline std::string part_name(std::size_t memory) {
  return std::string(kMemoryNames[memory]) + (memory == kDram ? "" : "_sram");
}

}  // namespace fxsim::energy
