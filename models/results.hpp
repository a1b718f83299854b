/// What an engine finds. All of it is the same for both engines, any thread count and any CPU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "energy/counters.hpp"
#include "traces/confusion.hpp"

namespace fxsim::models {

/// The Lyapunov energy V of a hidden state: the mean of its real values' squares, over one sample and step.
struct HiddenState {
  std::string tensor;
  double mean_energy = 0;
  double max_energy = 0;

  friend bool operator==(const HiddenState&, const HiddenState&) = default;
};

/// A project op's results, checked from the values of z, h and the output, apart from the unit that made
/// them.
struct ProjectionAudit {
  double v_max = 0;
  /// One for each sample and step.
  std::uint64_t states = 0;
  /// States whose z was above the bound.
  std::uint64_t scaled = 0;
  /// States whose output is above the bound. Anything but 0 is a fault in the simulator.
  std::uint64_t bound_violations = 0;
  /// The smallest share of its bound that a scaled state kept; 1 if none was scaled.
  double least_kept = 1;

  friend bool operator==(const ProjectionAudit&, const ProjectionAudit&) = default;
};

/// The neurons of a lif, li or spike_count op.
struct NeuronResult {
  /// In one sample.
  std::uint64_t count = 0;
  /// For each channel.
  std::vector<int> state_bits;
  /// For each channel, over all samples and steps. Empty if the neurons do not fire, or there are no values.
  std::vector<std::uint64_t> spikes;
  /// The products that give them their currents, at once or through adds, pools and delays, and whether they
  /// ran as one with it.
  std::vector<std::size_t> projections;
  bool fused = false;
  /// The most steps for which their states stayed in the LIF unit.
  std::uint64_t time_batch = 1;
  /// Of a full batch's states: all of them, and those that pass through DRAM.
  std::uint64_t state_bytes = 0;
  std::uint64_t spilled_bytes = 0;

  friend bool operator==(const NeuronResult&, const NeuronResult&) = default;
};

struct LayerResult {
  std::string name;
  /// The kind of op, such as "matmul".
  std::string op;
  /// Totals over all samples. Layers do not overlap, so every counter adds up over them.
  energy::Counters counters;
  /// Where the op's output is a hidden state.
  std::optional<HiddenState> hidden_state;
  std::optional<ProjectionAudit> projection;
  std::optional<NeuronResult> neurons{};
  /// What the host does in its place. Such a layer counts nothing.
  std::optional<std::string> host_op{};

  friend bool operator==(const LayerResult&, const LayerResult&) = default;
};

struct Output {
  std::string tensor;
  /// [samples, steps, ...shape], flat.
  std::vector<std::int64_t> values;

  friend bool operator==(const Output&, const Output&) = default;
};

struct Results {
  /// The trace's name.
  std::string trace;
  std::uint64_t samples = 0;
  std::uint64_t steps = 0;
  /// The share of operands taken to be non-zero, for a trace with shapes alone. Such a run has no values:
  /// its overflows are not known, and it has no accuracy, checksum, outputs or hidden states.
  std::optional<double> assumed_density;

  energy::Counters totals;
  std::vector<LayerResult> layers;
  /// Every hidden state, in the order that they are computed; one that is a trace input comes first.
  std::vector<HiddenState> hidden_states;
  /// Samples, or positions, whose class was their label, where the trace has labels.
  std::optional<std::uint64_t> correct;
  /// Where it has a label for each position.
  std::optional<traces::Confusion> segmentation;
  std::optional<std::uint32_t> outputs_crc32;
  /// Empty unless the run was asked to keep them.
  std::vector<Output> outputs;

  /// What `correct` is a part of.
  [[nodiscard]] std::uint64_t labelled() const { return segmentation ? segmentation->labelled() : samples; }

  friend bool operator==(const Results&, const Results&) = default;
};

}  // namespace fxsim::models
