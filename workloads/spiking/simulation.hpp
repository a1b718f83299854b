/// Runs a network in floating point, and keeps all of one sample's history for calibration to look at.
#pragma once

#include <functional>

#include "workloads/data/sequences.hpp"
#include "workloads/spiking/linear_map.hpp"
#include "workloads/spiking/population.hpp"

namespace fxsim::workloads::spiking {

/// A tensor at each step of a sample, from `first` on.
class History {
 public:
  History() = default;
  History(std::size_t steps, std::size_t count, std::size_t first = 0)
      : first_(first), count_(count), values_((steps - first) * count) {}

  [[nodiscard]] std::span<float> operator[](std::size_t step) {
    return all().subspan((step - first_) * count_, count_);
  }
  [[nodiscard]] std::span<const float> operator[](std::size_t step) const {
    return all().subspan((step - first_) * count_, count_);
  }
  [[nodiscard]] std::size_t first_step() const { return first_; }
  [[nodiscard]] std::span<float> all() { return values_; }
  [[nodiscard]] std::span<const float> all() const { return values_; }

 private:
  std::size_t first_ = 0;
  std::size_t count_ = 0;
  std::vector<float> values_;
};

class Simulation {
 public:
  struct NodeRun {
    /// In real units.
    History output{};
    /// The sum of a layer's branches if it has both those and stages, and each stage's u, in the layer's
    /// units.
    History current{};
    std::vector<History> potentials{};
    /// For each input, the maps that it passes through in turn.
    std::vector<std::vector<LinearMap>> maps{};
    std::vector<Population> populations{};
    /// What the biases add to the current, for a block or, after a pool, for each element; and a block of the
    /// layer's units.
    std::vector<float> bias{};
    std::vector<float> scale{};
  };

  /// The network and the data must outlive it.
  Simulation(const FoldedNetwork& network, const Sequences& data);

  void run(std::size_t sample);
  [[nodiscard]] const FoldedNetwork& network() const { return network_; }
  [[nodiscard]] std::size_t steps() const { return data_.steps; }
  [[nodiscard]] const NodeRun& operator[](NodeId id) const { return runs_[id]; }
  /// What a layer's first stage takes.
  [[nodiscard]] const History& current(NodeId id) const;
  /// An output summed over the steps.
  [[nodiscard]] std::vector<double> totals(NodeId id) const;

 private:
  void prepare_layer(const FoldedNetwork::Node& node, NodeRun& run) const;
  void step(NodeId id, std::size_t time);
  /// As the trace will, once the network has its fracs.
  void round_output(NodeId id, std::size_t time);

  const FoldedNetwork& network_;
  const Sequences& data_;
  std::vector<NodeRun> runs_;
};

/// y += the maps in turn of x.
void add_through(std::span<const LinearMap> maps, std::span<const float> x, std::span<float> y);

/// Sample i belongs to shard i % kShards whatever the number of threads, so sums that are kept for each shard
/// and then added in order do not depend on it.
inline constexpr std::size_t kShards = 4;

/// The samples that calibration runs, and the threads to run them on.
struct Calibration {
  const Sequences& data;
  std::size_t samples;
  int threads;

  [[nodiscard]] std::size_t shards() const { return std::min(kShards, samples); }
  /// The same with at most so many samples, for work that costs more a sample.
  [[nodiscard]] Calibration first(std::size_t most) const { return {data, std::min(samples, most), threads}; }
  /// Simulates each sample, and calls `visit(shard, sample, simulation)`.
  void run(const FoldedNetwork& network,
           const std::function<void(std::size_t, std::size_t, const Simulation&)>& visit) const;
};

}  // namespace fxsim::workloads::spiking
