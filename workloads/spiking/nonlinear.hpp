/// The nodes that have neither weights nor states and are not linear, in floating point: MaxPool, Project,
/// Product and Attention.
#pragma once

#include "workloads/spiking/simulation.hpp"

namespace fxsim::workloads::spiking {

[[nodiscard]] bool is_nonlinear(const FoldedNetwork::Node& node);

/// Computes a node's output at one step, from its inputs in the simulation.
void apply_nonlinear(const Simulation& simulation, NodeId id, std::size_t time, std::span<float> output);

/// Adds to the gradients of a node's inputs at one step. The gradient of its output may be overwritten.
void add_nonlinear_gradients(const Simulation& simulation, NodeId id, std::size_t time,
                             std::span<float> of_output, std::vector<History>& gradients);

}  // namespace fxsim::workloads::spiking
