#pragma once

#include "workloads/commands/request.hpp"

namespace fxsim::workloads {

struct TrainRequest : Request {
  std::string recipe = "tuned";
  bool in_float = false;
};

/// `fxquant train`: writes a weights file, then prints how it does on the test split.
void run_train(const TrainRequest& request);

}  // namespace fxsim::workloads
