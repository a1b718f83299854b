#include "workloads/ptq4snn/measured_loss.hpp"

#include <cmath>
#include <numeric>

namespace fxsim::workloads::ptq4snn {

using namespace spiking;

std::vector<PricedChannel> measure_losses(FoldedNetwork& network, const StateScales& scales,
                                          const Calibration& calibration) {
  const Readouts reference = measure_readouts(network, calibration);
  const std::vector<StageId> stages = stages_with_memory(network);
  std::vector<PricedChannel> channels;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const Extent extent = network.nodes[stages[i].node].extent;
    Stage& stage = network.layer(stages[i].node).stages[stages[i].stage];
    const std::size_t first = channels.size();
    channels.resize(first + extent.channels, {extent.positions(), {}});
    double price = 0;
    for (std::size_t width = 0; width < kMixedWidths.size(); ++width) {
      const std::vector<double> errors = scales.errors(i, kMixedWidths[width]);
      const double total = std::accumulate(errors.begin(), errors.end(), 0.0);
      if (total > 0 && width + 1 < kMixedWidths.size()) {
        stage.formats = scales.formats(all_at(network, kMixedWidths[width]))[i];
        price = std::pow(relative_error(measure_readouts(network, calibration), reference), 2) / total;
        stage.formats.clear();
      }
      for (std::size_t c = 0; c < errors.size(); ++c) channels[first + c].losses[width] = price * errors[c];
    }
  }
  return channels;
}

}  // namespace fxsim::workloads::ptq4snn
