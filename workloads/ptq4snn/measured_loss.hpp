/// What narrow states cost the network's output, channel by channel.
#pragma once

#include "workloads/ptq4snn/allocation.hpp"
#include "workloads/ptq4snn/state_scales.hpp"

namespace fxsim::workloads::ptq4snn {

/// For the channels of stages_with_memory(), in order. The network runs with one stage at a time in 2 and in
/// 4 bits, and the squared change of its output is shared among that stage's channels by how much their own
/// outputs changed. At 8 bits a change costs what it does at 4.
///
/// The network's states must be real numbers, and are left so.
[[nodiscard]] std::vector<PricedChannel> measure_losses(spiking::FoldedNetwork& network,
                                                        const StateScales& scales,
                                                        const spiking::Calibration& calibration);

}  // namespace fxsim::workloads::ptq4snn
