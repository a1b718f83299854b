/// The data of a spiking network, as every command selects it.
#pragma once

#include <optional>

#include "workloads/data/sequences.hpp"
#include "workloads/spiking/graph.hpp"

namespace fxsim::workloads {

struct SpikingData {
  std::optional<int> steps{};
  int bin_us = 1000;
  Preprocessing preprocessing{};

  /// They refer to this.
  [[nodiscard]] Fields fields();
  /// The first `limit` samples of a split, or with 0 all of them, for the graph's input and first output.
  [[nodiscard]] SequenceSelection select(const spiking::Graph& graph, Split split, std::int64_t limit) const;
};

/// Fails if a tensor is too large to be kept for every step of a sample.
void check_sizes(const spiking::Graph& graph, std::size_t steps);

}  // namespace fxsim::workloads
