/// The scale of each channel's states, for each width that they may get.
#pragma once

#include <map>

#include "workloads/ptq4snn/activity.hpp"
#include "workloads/ptq4snn/settings.hpp"
#include "workloads/ptq4snn/states.hpp"

namespace fxsim::workloads::ptq4snn {

/// Tries the scales that the rule allows on each layer's recorded currents, and keeps those that change its
/// output least. The paper's k, which just fits the threshold, is among them and wins a tie.
class StateScales {
 public:
  /// The network has integer weights and real states.
  StateScales(const spiking::FoldedNetwork& network, const std::vector<LayerActivity>& activity,
              StateScale rule, const std::vector<int>& widths, const spiking::Calibration& calibration);

  /// Each of `bits` is one of the constructor's widths.
  [[nodiscard]] PerChannel<spiking::StateFormat> formats(const PerChannel<int>& bits) const;
  /// For each channel of one of stages_with_memory(), the squared change that the width makes to its output.
  [[nodiscard]] std::vector<double> errors(std::size_t stage, int bits) const;

 private:
  struct Choice {
    double step = 0;
    double error = 0;
  };

  std::vector<StageId> stages_;
  /// By stage and width; then by channel, and by family. The steps of a family are powers of two apart, as
  /// those of one channel's stages must be.
  std::vector<std::map<int, std::vector<std::vector<Choice>>>> best_;
};

}  // namespace fxsim::workloads::ptq4snn
