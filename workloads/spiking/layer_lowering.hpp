/// Writes one quantized layer as ops: its projections, their sum, and its neurons.
#pragma once

#include <functional>

#include "workloads/spiking/folded_network.hpp"
#include "workloads/spiking/op_writer.hpp"

namespace fxsim::workloads::spiking {

[[nodiscard]] bool is_dense(const Synapses& projection, Extent input);

struct LayerInputs {
  /// What each will be.
  std::vector<Tensor> tensors;
  /// The order in which to take them.
  std::vector<std::size_t> order;
  /// Writes the ops that make one, just before it is read.
  std::function<void(std::size_t)> write;
};

/// The last op is called `name`. Its output is spikes, or exact and in the layer's own units.
Tensor write_layer(OpWriter& ops, const std::string& name, const FoldedNetwork::Node& node,
                   const LayerInputs& inputs, int weight_bits);

/// Rounds such an exact output to `narrow`.
Tensor write_narrowing(OpWriter& ops, const Tensor& wide, const Tensor& narrow);

/// Both at once, for a layer that is only a projection.
Tensor write_narrow_projection(OpWriter& ops, const Layer& layer, const Tensor& x, const Tensor& narrow,
                               int weight_bits);

}  // namespace fxsim::workloads::spiking
