#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <systemc>

namespace fxsim::bus {

/// A SystemC kernel of its own. SystemC elaborates a kernel only once, so each design that a process
/// simulates needs a fresh one. Make it before the modules, and let it outlive them. It is not thread-safe.
class Simulation {
 public:
  Simulation();
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

 private:
  sc_core::sc_simcontext* outer_;
  std::unique_ptr<sc_core::sc_simcontext> context_;
};

/// A waveform in picoseconds, at a path that ends in ".vcd".
[[nodiscard]] sc_core::sc_trace_file* open_vcd(std::filesystem::path path);

/// The one clock. It has no signal: a busy unit wakes itself on each edge, and an idle one costs nothing.
class Clock {
 public:
  explicit Clock(double mhz) : period_(1e6 / mhz, sc_core::SC_PS) {}

  [[nodiscard]] const sc_core::sc_time& period() const { return period_; }
  [[nodiscard]] sc_core::sc_time duration(std::uint64_t cycles) const {
    return sc_core::sc_time::from_value(cycles * period_.value());
  }
  /// The cycle that begins `delay` from now.
  [[nodiscard]] std::uint64_t cycle(const sc_core::sc_time& delay = sc_core::SC_ZERO_TIME) const {
    return (sc_core::sc_time_stamp() + delay).value() / period_.value();
  }

 private:
  sc_core::sc_time period_;
};

}  // namespace fxsim::bus
