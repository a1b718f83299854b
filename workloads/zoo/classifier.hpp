#pragma once

#include "workloads/network.hpp"

namespace fxsim::workloads {

/// Ends a network with a LayerNorm and a linear layer. The norm makes up for the small energy of projected
/// states.
inline void add_classifier(Network& net, const Network::Value& features) {
  // Confident logits pass 4, the top of the default format, so they are written back as quarters.
  constexpr int kLogitShift = 2;
  net.linear("logits", net.layer_norm("norm", features), net.task().classes, kLogitShift);
}

}  // namespace fxsim::workloads
