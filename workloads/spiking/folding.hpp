/// Folding and pairing, the first step of PTQ4SNN.
#pragma once

#include "workloads/spiking/folded_network.hpp"

namespace fxsim::workloads::spiking {

/// Folds every Affine into the weights and biases beside it, and pairs projections with their neurons.
/// Neurons that have no projection read their input as it is if they can, and else get a depthwise one. The
/// graph's input is `input_gain` times the network's.
///
/// Every cycle must have a Delay: see delay_cycles().
[[nodiscard]] FoldedNetwork fold(const Graph& graph, double input_gain = 1);

}  // namespace fxsim::workloads::spiking
