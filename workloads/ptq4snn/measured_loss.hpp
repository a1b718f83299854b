/// What narrow states cost the network's output, channel by channel.
#pragma once

#include "workloads/ptq4snn/allocation.hpp"
#include "workloads/ptq4snn/state_scales.hpp"

namespace fxsim::workloads::ptq4snn {

/// For the channels of stages_with_memory(), in order. With all states in 4 bits, one stage at a time goes
/// to 2. The rise in the output's squared error, over the change in that stage's own output, is the price of
/// such change in each of its channels and at every width. Against real states instead, any change at all
/// would seem dear, since one flipped spike changes many later ones.
///
/// The network's states must be real numbers, and are left so.
[[nodiscard]] std::vector<PricedChannel> measure_losses(spiking::FoldedNetwork& network,
                                                        const StateScales& scales,
                                                        const spiking::Calibration& calibration);

}  // namespace fxsim::workloads::ptq4snn
