#pragma once

#include "support/fields.hpp"

namespace fxsim::workloads::ptq4snn {

enum class WeightRounding { learned, nearest };
enum class Allocation { mpba, uniform, measured };
/// How a state's scale relates to its channel's weight scale.
enum class StateScale { bridge, reuse, free, flowq };

struct Settings {
  int weight_bits = 8;
  /// The most that the states may average.
  double state_bits = 16;
  /// Of inputs, and of what layers pass on, where those are not spikes.
  int bits = 16;
  WeightRounding rounding = WeightRounding::learned;
  Allocation allocation = Allocation::mpba;
  StateScale state_scale = StateScale::bridge;
  int calibration_samples = 128;
};

[[nodiscard]] Fields fields_of(Settings& settings);

}  // namespace fxsim::workloads::ptq4snn
