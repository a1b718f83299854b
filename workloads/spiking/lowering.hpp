/// Writes a quantized spiking network as a trace.
#pragma once

#include "traces/trace_writer.hpp"
#include "workloads/data/sequences.hpp"
#include "workloads/spiking/folded_network.hpp"

namespace fxsim::workloads::spiking {

/// The weights must be integers, and every stage must have its formats.
[[nodiscard]] traces::TraceWriter lower(const std::string& name, const FoldedNetwork& network,
                                        int weight_bits, const Sequences& data);

}  // namespace fxsim::workloads::spiking
