#include "workloads/ptq4snn/activity.hpp"

#include <cmath>

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/spiking/vectors.hpp"

namespace fxsim::workloads::ptq4snn {
namespace {

using namespace spiking;

/// Calibration squares values in float.
constexpr double kLargestValue = 1e14;

/// A map of classes is compared at about so many of its positions.
constexpr std::size_t kMostRows = 4096;

void add_sample(LayerActivity& activity, const Simulation::NodeRun& run) {
  const auto larger = [](double peak, double x) { return std::max(peak, std::abs(x)); };
  reduce_channels(run.output.all(), activity.rate, [](double n, double x) { return x != 0 ? n + 1 : n; });
  std::vector<double> peaks(activity.rate.size());
  reduce_channels(run.output.all(), peaks, larger);
  activity.output_peak = std::max(activity.output_peak, std::ranges::max(peaks));
  for (std::size_t stage = 0; stage < activity.peaks.size(); ++stage)
    reduce_channels(run.potentials[stage].all(), activity.peaks[stage], larger);
}

}  // namespace

std::vector<LayerActivity> measure_activity(const FoldedNetwork& network, const Calibration& calibration) {
  std::vector<LayerActivity> total(network.nodes.size());
  std::vector<NodeId> measured;
  for (NodeId id = 0; id < network.nodes.size(); ++id) {
    const FoldedNetwork::Node& node = network.nodes[id];
    if (node.layer() == nullptr && !node.is_narrowed()) continue;
    measured.push_back(id);
    total[id].rate.resize(node.extent.channels);
    if (node.layer() != nullptr) total[id].peaks.assign(node.layer()->stages.size(), total[id].rate);
  }
  std::vector shards(calibration.shards(), total);
  calibration.run(network, [&](std::size_t shard, std::size_t /*sample*/, const Simulation& simulation) {
    for (const NodeId id : measured) add_sample(shards[shard][id], simulation[id]);
  });

  for (const NodeId id : measured) {
    LayerActivity& sum = total[id];
    const std::size_t steps = calibration.data.steps - network.nodes[id].first_step(calibration.data.steps);
    const auto outputs =
        static_cast<double>(calibration.samples * steps * network.nodes[id].extent.positions());
    double largest = 0;
    for (const auto& shard : shards) {
      sum.output_peak = std::max(sum.output_peak, shard[id].output_peak);
      for (std::size_t c = 0; c < sum.rate.size(); ++c) {
        sum.rate[c] += shard[id].rate[c] / outputs;
        for (std::size_t stage = 0; stage < sum.peaks.size(); ++stage) {
          sum.peaks[stage][c] = std::max(sum.peaks[stage][c], shard[id].peaks[stage][c]);
          largest = std::max(largest, sum.peaks[stage][c]);
        }
      }
    }
    if (largest + sum.output_peak > kLargestValue) {
      fail("{}: node {}: its values grow without bound on the calibration samples", network.source,
           quote(network.nodes[id].name));
    }
  }
  return total;
}

Readouts measure_readouts(const FoldedNetwork& network, const Calibration& calibration) {
  const std::size_t all = network.nodes[network.outputs.front()].extent.count() / network.classes;
  const std::size_t stride = all / kMostRows | 1;
  const std::size_t rows = fixed::ceil_div(all, stride);
  Readouts readouts(calibration.samples * rows);
  calibration.run(network, [&](std::size_t /*shard*/, std::size_t sample, const Simulation& simulation) {
    const std::vector<double> totals = simulation.totals(network.outputs.front());
    for (std::size_t row = 0; row < rows; ++row) {
      const double* scores = &totals[row * stride * network.classes];
      readouts[sample * rows + row].assign(scores, scores + network.classes);
    }
  });
  return readouts;
}

double relative_error(const Readouts& readouts, const Readouts& reference) {
  double error = 0;
  double size = 0;
  for (std::size_t row = 0; row < readouts.size(); ++row) {
    for (std::size_t i = 0; i < readouts[row].size(); ++i) {
      error += std::pow(readouts[row][i] - reference[row][i], 2);
      size += std::pow(reference[row][i], 2);
    }
  }
  return std::sqrt(size > 0 ? error / size : error);
}

std::size_t agreement(const Readouts& readouts, const Readouts& reference) {
  const auto class_of = [](const std::vector<double>& totals) {
    return std::ranges::max_element(totals) - totals.begin();
  };
  std::size_t same = 0;
  for (std::size_t i = 0; i < readouts.size(); ++i)
    same += class_of(readouts[i]) == class_of(reference[i]) ? 1 : 0;
  return same;
}

}  // namespace fxsim::workloads::ptq4snn
