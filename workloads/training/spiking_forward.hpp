/// Runs a spiking blueprint on libtorch, in floating point, with surrogate gradients.
#pragma once

#include <map>

#include "workloads/data/sequences.hpp"
#include "workloads/spiking_zoo/blueprint.hpp"
#include "workloads/training/libtorch.hpp"

namespace fxsim::workloads {

struct SpikingForward {
  using Tensors = std::map<std::string, at::Tensor>;

  const spiking::Blueprint& blueprint;
  const Sequences& data;
  /// It never writes to them.
  const Tensors& parameters;
  /// Batch norms take the statistics of the samples at hand, and not their running ones.
  bool trains = false;
  /// If set, it gets those statistics under the names of the running ones.
  Tensors* statistics = nullptr;

  /// The output's mean over the steps: [samples, height, width, classes].
  [[nodiscard]] at::Tensor operator()(std::span<const std::int64_t> samples) const;
};

}  // namespace fxsim::workloads
