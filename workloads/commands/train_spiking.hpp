/// The commands that run a spiking model of the zoo in floating point.
#pragma once

#include "workloads/commands/spiking_data.hpp"
#include "workloads/commands/train.hpp"
#include "workloads/spiking_zoo/zoo.hpp"

namespace fxsim::workloads {

[[nodiscard]] Field head_field(spiking::Task& task);
/// Gives the model the user's head and steps. Returns its own steps and preprocessing, under the user's
/// flags.
[[nodiscard]] SpikingData apply_model_settings(const Request& request, spiking::ZooModel& model);

/// `fxquant train`: writes a checkpoint, then prints how it does on the test split.
void train_spiking(const TrainRequest& request, spiking::ZooModel model);

struct EvaluateRequest : Request {
  std::filesystem::path weights;
  std::int64_t samples = 0;  ///< 0 takes them all.
  bool outputs = false;
};

/// `fxquant evaluate`: prints how a checkpoint does on the test split.
void run_evaluate(const EvaluateRequest& request);

}  // namespace fxsim::workloads
