/// A residual CNN for 28x28 grey images: two blocks on 14x14x16 values, then two on 7x7x32. No block has a
/// norm.
#pragma once

#include <string>

#include "workloads/network.hpp"

namespace fxsim::workloads {

Network lyapunov_resnet(const std::string& name, Projection projection);

}  // namespace fxsim::workloads
