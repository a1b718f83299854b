/// The states that the budget counts.
#pragma once

#include "workloads/spiking/folded_network.hpp"

namespace fxsim::workloads::ptq4snn {

struct StageId {
  spiking::NodeId node;
  std::size_t stage;
};

/// Something for each channel of each of stages_with_memory().
template <class T>
using PerChannel = std::vector<std::vector<T>>;

inline std::vector<StageId> stages_with_memory(const spiking::FoldedNetwork& network) {
  std::vector<StageId> ids;
  for (const spiking::NodeId id : network.layers()) {
    for (std::size_t stage = 0; stage < network.layer(id).stages.size(); ++stage) {
      if (network.layer(id).stages[stage].has_memory()) ids.push_back({id, stage});
    }
  }
  return ids;
}

inline PerChannel<int> all_at(const spiking::FoldedNetwork& network, int bits) {
  PerChannel<int> widths;
  for (const StageId id : stages_with_memory(network))
    widths.emplace_back(network.nodes[id.node].extent.channels, bits);
  return widths;
}

}  // namespace fxsim::workloads::ptq4snn
