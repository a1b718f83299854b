/// Trains a model's weights. No result depends on the number of threads.
#pragma once

#include <functional>

#include "workloads/recipe.hpp"
#include "workloads/training/evaluation.hpp"

namespace fxsim::workloads {

/// A step is shared among at most this many threads.
inline constexpr int kTrainingShards = 4;

/// The current epoch so far.
struct Progress {
  int epoch = 0;  ///< From 1.
  double mean_loss = 0;
  Tally tally;
  bool epoch_done = false;
  double share_done = 0;  ///< Of the whole run.
};

/// Gives the model seeded weights, calibrates its Vmax from them if it projects, and trains it on the
/// samples, which must have labels. `report` is called after every step.
void train(Model& model, Arithmetic arithmetic, const Recipe& recipe, const Samples& samples, int threads,
           const std::function<void(const Progress&)>& report);

}  // namespace fxsim::workloads
