/// Trains a model's weights. No result depends on the number of threads.
#pragma once

#include <functional>

#include "workloads/recipe.hpp"
#include "workloads/training/evaluation.hpp"
#include "workloads/training/progress.hpp"

namespace fxsim::workloads {

/// Gives the model seeded weights, calibrates its Vmax from them if it projects, and trains it on the
/// samples, which must have labels. `report` is called after every step.
void train(Model& model, Arithmetic arithmetic, const Recipe& recipe, const Samples& samples, int threads,
           const std::function<void(const Progress&)>& report);

}  // namespace fxsim::workloads
