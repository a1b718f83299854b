#include "models/mapper.hpp"

#include <boost/iterator/counting_iterator.hpp>

namespace fxsim::models {
namespace {

using fixed::ceil_div;
using std::uint64_t;

/// Bit addresses then stay within 64 bits.
constexpr fixed::Wide kMaxDramBits = fixed::Wide{1} << 60;
/// If states spill, one part in this many of their SRAM is kept for those that pass through.
constexpr uint64_t kStagingShare = 8;

/// Samples are just more rows if each operand either runs on from one sample into the next, or has no rows.
bool takes_samples_as_rows(const traces::Op& op, const std::vector<Placement>& placements) {
  const auto is_constant = [&](traces::TensorId id) { return placements[id].sample_stride == 0; };
  const auto runs_on = [&](const traces::Operand& operand) {
    return placements[operand.tensor].sample_stride == op.rows * operand.row_stride;
  };
  return (op.window ? !is_constant(op.a.tensor)
                    : op.groups == 1 && op.a.col_stride == 1 && runs_on(op.a) && runs_on(op.out)) &&
         (!op.b || (op.unit == traces::Unit::array ? is_constant(op.b->tensor) : runs_on(*op.b))) &&
         std::all_of(op.parameters.begin(), op.parameters.end(),
                     [&](const auto& id) { return !id || is_constant(*id); });
}

}  // namespace

Program::Program(const traces::Trace& trace, const Design& design, uint64_t samples)
    : design_(design),
      name_(trace.name),
      samples_(samples),
      steps_(trace.steps),
      time_batch_(std::min(design.arch.time_batch, trace.steps)),
      weights_(place_weights(trace, design)) {
  place_tensors(trace);
  map_stages();
}

uint64_t Program::allocate(fixed::Wide bits) {
  if (fixed::Wide{dram_bytes_} * 8 + bits > kMaxDramBits) {
    fail(
        "{}: a batch of {} samples and {} steps needs more than 2^60 bits of DRAM; lower schedule.batch or "
        "schedule.time_batch in {}",
        name_, samples_, time_batch_, design_.arch.source);
  }
  return std::exchange(dram_bytes_, dram_bytes_ + ceil_div(static_cast<uint64_t>(bits), 8));
}

void Program::place_tensors(const traces::Trace& trace) {
  placements_.resize(trace.tensors.size());
  for (traces::TensorId id = 0; id < placements_.size(); ++id) {
    const Home& home = design_.homes[id];
    if (home.owner != id) continue;
    const traces::Tensor& tensor = trace.tensors[id];
    const uint64_t stride = tensor.role == traces::Role::constant ? 0 : tensor.count;
    placements_[id] = {home.chip_byte ? energy::kActivation : energy::kDram,
                       home.chip_byte ? *home.chip_byte : allocate(home.bits),
                       stride,
                       samples_ * stride,
                       home.steps,
                       tensor.format.bits};
  }
  for (traces::TensorId id = 0; id < placements_.size(); ++id)
    placements_[id] = placements_[design_.homes[id].owner];
}

Mapping Program::map_stage(std::size_t index, uint64_t most_states) const {
  const Stage& stage = design_.stages[index];
  const traces::Op& op = stage.op;
  Mapping mapping{.as_rows = takes_samples_as_rows(op, placements_),
                  .steps = stage.feedback_end != 0 || op.last_step_only ? 1 : time_batch_,
                  .parameters = resident_.placements[index],
                  .weights = weights_.placements[index]};
  if (op.unit == traces::Unit::none) return mapping;
  const uint64_t rows =
      op.rows * (mapping.as_rows ? samples_ : 1) * (mapping.as_rows || op.neuron ? mapping.steps : 1);
  const auto is_on_chip = [this](const traces::Operand& operand) {
    return placements_[operand.tensor].home == energy::kActivation;
  };
  Tiling& tiling = mapping.tiling = choose_tiling(
      op,
      {rows, op.neuron ? mapping.steps : 1, most_states, resident_.free_bits, is_on_chip(op.a),
       op.b && is_on_chip(*op.b), is_on_chip(op.out), mapping.weights.has_value(), weights_.free_bits},
      stage.setup, design_.arch);
  if (op.neuron) {
    mapping.steps = std::min(mapping.steps, tiling.rows);
    tiling.rows = tiling.out_rows = tiling.rows / mapping.steps;
  }
  return mapping;
}

/// States stay in their SRAM, in the order of the stages, until it is full.
void Program::map_stages() {
  const Arch& arch = design_.arch;
  const uint64_t word_bits = arch.srams[energy::kState].word_bits;
  const uint64_t capacity = state_sram_bits(arch) / word_bits;
  const auto state_words = [&](const Stage& stage) {
    return (fixed::Wide{stage.widths.bits(0, stage.op.channels())} * stage.op.rows * samples_ + word_bits -
            1) /
           word_bits;
  };
  fixed::Wide all_words = 0;
  uint64_t staging = ceil_div(capacity, kStagingShare);
  for (const Stage& stage : design_.stages) {
    if (!stage.op.neuron) continue;
    all_words += state_words(stage);
    staging = std::max(staging, ceil_div(least_state_bits(stage.op, arch), word_bits));
  }
  staging = all_words <= capacity ? 0 : std::min(staging, capacity);

  uint64_t next_word = staging;
  for (const Stage& stage : design_.stages) {
    const bool spills = state_words(stage) > capacity - next_word;
    mappings_.push_back(
        map_stage(mappings_.size(), spills ? staging * word_bits / stage.op.neuron->state_bits : UINT64_MAX));
    if (!stage.op.neuron) continue;
    const Layer tiles = layer({.stage = mappings_.size() - 1});
    StatePlacement& states = mappings_.back().states;
    if (spills)
      states.dram_byte = allocate(state_words(stage) * word_bits + fixed::Wide{8} * tiles.tile_count());
    using Count = boost::counting_iterator<uint64_t, boost::use_default, std::int64_t>;
    const uint64_t too_many = *std::partition_point(
        Count(0), Count(tiles.tile_count() + 1),
        [&](uint64_t count) { return tiles.state_bits_before(count) <= (capacity - next_word) * word_bits; });
    states.resident_bits = tiles.state_bits_before(too_many - 1);
    states.first_word = std::exchange(next_word, next_word + ceil_div(states.resident_bits, word_bits));
  }
}

std::vector<Run> Program::runs(uint64_t first_step) const {
  const uint64_t end = std::min(first_step + time_batch_, steps_);
  std::vector<Run> runs;
  for (std::size_t first = 0; first < mappings_.size();) {
    const Stage& stage = design_.stages[first];
    const std::size_t past = std::max(stage.feedback_end, first + 1);
    const std::vector<std::size_t>& clears = stage.op.clear_steps;
    for (uint64_t step = first_step; step < end;) {
      // A delay takes its first step from the time batch before.
      uint64_t until =
          std::min(end, step + (stage.op.delays && step == first_step ? 1 : mappings_[first].steps));
      if (const auto clear = std::upper_bound(clears.begin(), clears.end(), step); clear != clears.end())
        until = std::min(until, *clear);
      for (std::size_t i = first; i < past; ++i) {
        const traces::Op& op = design_.stages[i].op;
        if (op.runs_at(step, steps_))
          runs.push_back(
              {i, step, until - step, until == steps_, until == steps_ || op.starts_from_zero(until)});
      }
      step = until;
    }
    first = past;
  }
  return runs;
}

Layer Program::layer(const Run& run) const {
  return {design_.stages[run.stage], design_.arch, mappings_[run.stage], placements_, samples_, run};
}

Schedule map_trace(const traces::Trace& trace, const Design& design) {
  const uint64_t batch = std::min(design.arch.batch, trace.samples);
  Schedule schedule;
  schedule.push_back({trace.samples / batch, {trace, design, batch}});
  if (trace.samples % batch != 0) schedule.push_back({1, {trace, design, trace.samples % batch}});
  return schedule;
}

}  // namespace fxsim::models
