#pragma once

#include "workloads/spiking_zoo/blueprint.hpp"

namespace fxsim::workloads::spiking {

/// How much wider than the stream a block's hidden layer is.
inline constexpr std::size_t kExpansion = 4;

/// The second half of a transformer block, with its shortcut. `rank` is that of Convolution.
inline NodeId mlp(Builder& net, const std::string& name, NodeId x, std::size_t rank) {
  const auto layer = [&](const std::string& fc, NodeId input, std::size_t width, double drive) {
    const NodeId spikes = net.lif(fc + "_lif", input);
    return net.norm(fc + "_bn",
                    net.conv(fc + "_conv", spikes, {.channels = width, .bias = true, .rank = rank}), drive);
  };
  const NodeId hidden = layer(name + ".fc1", x, kExpansion * net.channels(x), Builder::kLifDrive);
  return net.residual(name, x, layer(name + ".fc2", hidden, net.channels(x), Builder::kBranchDrive));
}

}  // namespace fxsim::workloads::spiking
