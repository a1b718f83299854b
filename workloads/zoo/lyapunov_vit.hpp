/// The transformer of "Lyapunov-Guided Training for Hardware-Safe Neural Networks Under Fixed-Point
/// Arithmetic": pre-norm layers, 4 in the paper, over 16 patches of a 28x28 grey image, 64 values a token.
#pragma once

#include <string>

#include "workloads/network.hpp"

namespace fxsim::workloads {

Network lyapunov_vit(const std::string& name, Projection projection, int layers);

}  // namespace fxsim::workloads
