#pragma once

#include "traces/trace_writer.hpp"
#include "workloads/data/samples.hpp"
#include "workloads/model.hpp"

namespace fxsim::workloads {

/// The trace that runs a model on some samples: one op for each of the network's, in choose_formats' formats.
[[nodiscard]] traces::TraceWriter lower(const Model& model, const Samples& samples);

}  // namespace fxsim::workloads
