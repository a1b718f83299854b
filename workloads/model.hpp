#pragma once

#include "workloads/network.hpp"
#include "workloads/numerics.hpp"

namespace fxsim::workloads {

/// All that a forward pass or a trace is made from.
struct Model {
  Network network;
  Numerics numerics;
  Weights weights{};
  /// The projection's cap on a hidden state's mean square; 0 until it is calibrated.
  double v_max = 0;

  [[nodiscard]] bool needs_calibration() const {
    return numerics.projection != Projection::off && v_max == 0;
  }
};

}  // namespace fxsim::workloads
