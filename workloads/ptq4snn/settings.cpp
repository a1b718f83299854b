#include "workloads/ptq4snn/settings.hpp"

#include "fixed/format.hpp"

namespace fxsim::workloads::ptq4snn {

Fields fields_of(Settings& settings) {
  return {
      field::integer("weight_bits", settings.weight_bits, 2, fixed::kMaxOperandBits, "Width of the weights."),
      field::integer("bits", settings.bits, 4, fixed::kMaxOperandBits,
                     "The most bits for inputs and activations that are not spikes."),
      field::number("state_bits", settings.state_bits, 2, fixed::kMaxTensorBits,
                    "The most that the widths of all states may average."),
      field::choice("rounding", settings.rounding, {"learned", "nearest"},
                    "Of the weights; learned is AdaRound."),
      field::choice(
          "allocation", settings.allocation, {"mpba", "uniform", "measured"},
          "Below 8 bits, each channel's states get 2, 4 or 8: by the paper's score, or by measured loss."),
      field::choice("state_scale", settings.state_scale, {"bridge", "reuse", "free", "flowq"},
                    "A state's scale: the weights' times 2^k, the weights', any, or 2^k for a whole layer."),
      field::integer("calibration_samples", settings.calibration_samples, 1, 1'000'000,
                     "Calibrate on at most so many samples."),
  };
}

}  // namespace fxsim::workloads::ptq4snn
