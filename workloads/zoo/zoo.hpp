/// The models that fxquant knows by name. A new one is a file in this folder and a row in zoo.cpp.
#pragma once

#include <string>

#include "workloads/network.hpp"

namespace fxsim::workloads {

/// Fails, suggesting the nearest name, if the zoo has no such model.
[[nodiscard]] Network build_network(const std::string& name, Projection projection);

}  // namespace fxsim::workloads
