#include "rtl/lockstep.hpp"

#include <random>

#include "models/host.hpp"
#include "rtl/rtl_accelerator.hpp"

namespace fxsim::rtl {
namespace {

using energy::Counters;
using std::uint64_t;

/// The waveform has this many cycles, of which the last follow the mismatch.
constexpr uint64_t kHistory = 96;
constexpr uint64_t kCyclesAfter = 24;
constexpr uint64_t kPatience = 1000;

/// Besides the memories': the counts that can be seen at the RTL's pins.
constexpr std::array kSeenAtPins{
    &Counters::cycles,         &Counters::compute_cycles,   &Counters::macs,
    &Counters::zero_macs,      &Counters::writebacks,       &Counters::writeback_overflows,
    &Counters::neuron_updates, &Counters::neuron_overflows, &Counters::spill_words};

Counters seen_at_pins(const Counters& all, models::Dataflow dataflow) {
  Counters seen{.memories = all.memories};
  for (const auto member : kSeenAtPins) seen.*member = all.*member;
  // Only with os do the operands that meet enter together.
  if (dataflow != models::Dataflow::os) seen.macs = seen.zero_macs = 0;
  return seen;
}

class Lockstep {
 public:
  Lockstep(const traces::Trace& trace, const models::Design& design, Chip& chip,
           const LockstepOptions& options)
      : trace_(trace),
        arch_(design.arch),
        options_(options),
        schedule_(map_trace(trace, design)),
        clock_(arch_.clock_mhz),
        model_("model", clock_, arch_, model_counters_),
        rtl_("rtl", clock_, arch_, chip, rtl_counters_),
        model_host_("model_host", clock_, trace, arch_, schedule_, {}, model_, model_counters_),
        rtl_host_("rtl_host", clock_, trace, arch_, schedule_, {}, rtl_, rtl_counters_),
        random_(options.seed) {}

  LockstepResult run() {
    run_schedule(trace_, schedule_, {&model_host_, &rtl_host_}, {.progress = options_.progress},
                 [this](const models::Layer& layer, uint64_t sample) { return run_layer(layer, sample); });
    if (!result_.mismatch) {
      const std::vector<Counters> none(trace_.ops.size());
      const models::Results found = rtl_host_.observer.results(none);
      result_.correct = found.correct;
      result_.labelled = found.labelled();
      result_.outputs_crc32 = found.outputs_crc32;
    }
    result_.exercised = coverage_.counts;
    result_.verilator_seconds = rtl_.eval_time().count();
    return result_;
  }

  /// The cycles around a mismatch.
  std::vector<Cycle> waveform;
  uint64_t waveform_start = 0;
  traces::Unit unit = traces::Unit::array;

 private:
  bool run_layer(const models::Layer& layer, uint64_t sample) {
    const traces::Op& op = layer.stage().op;
    unit = op.unit;
    model_counters_ = rtl_counters_ = {};
    const uint64_t start = clock_.cycle();
    const auto at_fault = [&](std::string module, std::string signal) -> Mismatch& {
      if (!result_.mismatch)
        result_.mismatch = {.cycle = clock_.cycle(),
                            .name = {std::move(module), std::move(signal)},
                            .op = op.name,
                            .sample = sample,
                            .step = layer.run().first_step};
      return *result_.mismatch;
    };
    // Whatever the RTL does wrong, it must not end the program.
    const auto guarded = [&](auto run_rtl) {
      try {
        run_rtl();
      } catch (const std::runtime_error& error) {
        at_fault("core", "").fault = error.what();
      }
      return !result_.mismatch || result_.mismatch->fault.empty();
    };

    model_.sequencer.start(layer);
    bool alive = guarded([&] { rtl_.start(layer); });
    while (alive) {
      Cycle& cycle = begin_cycle();
      const uint64_t elapsed = clock_.cycle() - start;
      if (model_counters_.cycles == 0 && model_.sequencer.finished()) model_counters_.cycles = elapsed;
      if (rtl_counters_.cycles == 0 && rtl_.finished()) rtl_counters_.cycles = elapsed;
      if (model_counters_.cycles != 0 && rtl_counters_.cycles != 0) break;
      result_.timed_out = model_counters_.cycles != 0 && elapsed > 2 * model_counters_.cycles + kPatience;
      if (result_.timed_out) break;

      alive = guarded([&] { rtl_.cycle(); });
      if (!result_.mismatch) {
        result_.mismatch = compare(cycle, {trace_, arch_, layer, rtl_.tile(), sample, clock_.cycle()},
                                   result_.compared_values);
        coverage_.watch(cycle.model, op, layer.setup());
      }
      if (result_.mismatch && clock_.cycle() == result_.mismatch->cycle + kCyclesAfter) keep_waveform();
      sc_core::sc_start(clock_.period());
    }
    for (Counters* counters : {&model_counters_, &rtl_counters_}) {
      if (counters->cycles == 0) counters->cycles = clock_.cycle() - start;
    }
    result_.cycles += model_counters_.cycles;
    result_.rtl_cycles += rtl_counters_.cycles;
    coverage_.counts.accumulator_overflows += model_counters_.accumulator_overflows;

    const auto count = first_difference(seen_at_pins(model_counters_, arch_.dataflow),
                                        seen_at_pins(rtl_counters_, arch_.dataflow));
    if (count && !result_.mismatch) {
      Mismatch& mismatch = at_fault("core", count->name);
      mismatch.expected = static_cast<std::int64_t>(count->a);
      mismatch.found = static_cast<std::int64_t>(count->b);
    }
    if (result_.mismatch && waveform.empty()) keep_waveform();
    return !result_.mismatch;
  }

  /// Runs the SystemC processes of both sides for this cycle.
  Cycle& begin_cycle() {
    if (options_.heartbeat != nullptr) options_.heartbeat->store(clock_.cycle(), std::memory_order_relaxed);
    Cycle& cycle = history_[clock_.cycle() % kHistory];
    cycle.model.clear();
    cycle.rtl.clear();
    model_.ports.tap = model_.sequencer.tap = &cycle.model;
    rtl_.ports.tap = &cycle.rtl;
    for (std::size_t port = 0; port < pe::kAllPorts && options_.back_pressure > 0; ++port) {
      model_.ports.ports[port].ready = rtl_.ports.ports[port].ready =
          std::ldexp(static_cast<double>(random_()), -64) >= options_.back_pressure;
    }
    while (sc_core::sc_pending_activity_at_current_time()) sc_core::sc_start(sc_core::SC_ZERO_TIME);
    return cycle;
  }

  void keep_waveform() {
    const uint64_t end = clock_.cycle() + 1;
    waveform_start = end - std::min(end, kHistory);
    for (uint64_t cycle = waveform_start; cycle < end; ++cycle)
      waveform.push_back(history_[cycle % kHistory]);
  }

  const traces::Trace& trace_;
  const models::Arch& arch_;
  const LockstepOptions& options_;
  models::Schedule schedule_;
  bus::Simulation simulation_;
  bus::Clock clock_;
  Counters model_counters_;
  Counters rtl_counters_;
  models::Accelerator model_;
  RtlAccelerator rtl_;
  models::Host model_host_;
  models::Host rtl_host_;
  std::mt19937_64 random_;
  std::vector<Cycle> history_{kHistory};
  Coverage coverage_;
  LockstepResult result_;
};

}  // namespace

LockstepResult run_lockstep(const traces::Trace& trace, const models::Design& design, Chip& chip,
                            const LockstepOptions& options) {
  Lockstep lockstep(trace, design, chip, options);
  LockstepResult result = lockstep.run();
  if (result.mismatch && !options.vcd.empty()) {
    write_vcd(options.vcd, lockstep.waveform, lockstep.waveform_start, design.arch, lockstep.unit);
  }
  return result;
}

}  // namespace fxsim::rtl
