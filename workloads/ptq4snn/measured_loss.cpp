#include "workloads/ptq4snn/measured_loss.hpp"

#include <cmath>
#include <numeric>

namespace fxsim::workloads::ptq4snn {

using namespace spiking;

/// A smaller rise, as a share of the loss, is lost in its noise.
constexpr double kLeastRise = 0.01;

std::vector<PricedChannel> measure_losses(FoldedNetwork& network, const StateScales& scales,
                                          const Calibration& calibration) {
  const Readouts reference = measure_readouts(network, calibration);
  const auto loss = [&] {
    return std::pow(relative_error(measure_readouts(network, calibration), reference), 2);
  };
  const std::vector<StageId> stages = stages_with_memory(network);
  const auto formats = [&](std::size_t i) -> std::vector<StateFormat>& {
    return network.layer(stages[i].node).stages[stages[i].stage].formats;
  };
  const PerChannel<StateFormat> narrow = scales.formats(all_at(network, kMixedWidths[0]));
  const PerChannel<StateFormat> middle = scales.formats(all_at(network, kMixedWidths[1]));
  for (std::size_t i = 0; i < stages.size(); ++i) formats(i) = middle[i];
  const double base = loss();

  std::vector<PricedChannel> channels;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    formats(i) = narrow[i];
    const double rise = std::max(loss() - base, kLeastRise * base);
    formats(i) = middle[i];
    std::array<std::vector<double>, kMixedWidths.size()> errors;
    for (std::size_t width = 0; width < errors.size(); ++width)
      errors[width] = scales.errors(i, kMixedWidths[width]);
    const double total = std::accumulate(errors[0].begin(), errors[0].end(), 0.0);
    const double price = total > 0 ? rise / total : 0;
    for (std::size_t c = 0; c < narrow[i].size(); ++c) {
      channels.push_back({network.nodes[stages[i].node].extent.positions(),
                          {price * errors[0][c], price * errors[1][c], price * errors[2][c]}});
    }
  }
  for (std::size_t i = 0; i < stages.size(); ++i) formats(i).clear();
  return channels;
}

}  // namespace fxsim::workloads::ptq4snn
