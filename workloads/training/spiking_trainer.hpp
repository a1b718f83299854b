/// Gives a spiking model weights, trains them, and scores them. No result depends on the number of threads.
#pragma once

#include "traces/confusion.hpp"
#include "workloads/data/sequences.hpp"
#include "workloads/recipe.hpp"
#include "workloads/spiking_zoo/checkpoint.hpp"
#include "workloads/training/progress.hpp"

namespace fxsim::workloads {

/// Random weights, with each batch norm's statistics measured on the first few samples, so that neurons fire
/// at plausible rates in every layer.
[[nodiscard]] Weights seeded_weights(const spiking::Blueprint& blueprint, std::uint32_t seed,
                                     const Sequences& data);

/// From seeded weights, by cross-entropy on the output's mean over the steps. The data must have labels.
[[nodiscard]] Weights train(const spiking::Blueprint& blueprint, const Recipe& recipe, const Sequences& data,
                            int threads, const std::function<void(const Progress&)>& report);

/// In floating point.
[[nodiscard]] traces::Confusion evaluate(const spiking::Checkpoint& model, const Sequences& data,
                                         int threads);
/// The output's mean over the steps, for one sample.
[[nodiscard]] std::vector<float> float_output(const spiking::Checkpoint& model, const Sequences& data,
                                              std::int64_t sample);

}  // namespace fxsim::workloads
