/// Runs the RTL beside the cycle engine, and compares them on every cycle.
#pragma once

#include <atomic>

#include "models/engine.hpp"
#include "rtl/chip.hpp"
#include "rtl/coverage.hpp"
#include "rtl/signals.hpp"

namespace fxsim::rtl {

struct LockstepOptions {
  /// The share of cycles in which each SRAM port is not ready, the same ones on both sides.
  double back_pressure = 0;
  std::uint64_t seed = 1;
  /// Written if there is a mismatch, unless this is empty.
  std::filesystem::path vcd{};
  std::function<void(std::uint64_t)> progress{};
  /// If set, kept at the cycle that is being run.
  std::atomic<std::uint64_t>* heartbeat = nullptr;
};

struct LockstepResult {
  /// The run ends with the layer in which this is found.
  std::optional<Mismatch> mismatch;
  /// The RTL had not finished that layer in twice the model's time and 1,000 cycles more.
  bool timed_out = false;
  std::uint64_t cycles = 0;
  std::uint64_t rtl_cycles = 0;
  std::uint64_t compared_values = 0;
  Exercised exercised;
  /// From what the RTL left in its DRAM; only if it matched.
  std::optional<std::uint64_t> correct;
  std::uint64_t labelled = 0;
  std::optional<std::uint32_t> outputs_crc32;
  /// The time spent in the Verilated model.
  double verilator_seconds = 0;
};

[[nodiscard]] LockstepResult run_lockstep(const traces::Trace& trace, const models::Design& design,
                                          Chip& chip, const LockstepOptions& options = {});

}  // namespace fxsim::rtl
