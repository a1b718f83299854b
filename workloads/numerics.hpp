#pragma once

#include <optional>

#include "fixed/arithmetic.hpp"
#include "support/fields.hpp"
#include "workloads/network.hpp"

namespace fxsim::workloads {

/// The fixed-point arithmetic that a network is trained for, or exported to.
struct Numerics {
  int bits = 12;
  std::optional<int> weight_bits{};
  int int_bits = 3;
  int score_headroom = 0;
  fixed::Overflow overflow = fixed::Overflow::wrap;
  Projection projection = Projection::before;

  /// Fails if the settings contradict each other.
  void check() const;
};

/// The keys of a weights file, and the flags of both commands.
[[nodiscard]] Fields fields_of(Numerics& numerics);

}  // namespace fxsim::workloads
