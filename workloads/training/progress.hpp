/// What training counts and reports. It needs no libtorch.
#pragma once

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

}  // namespace fxsim::workloads
