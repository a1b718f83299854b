#pragma once

#include <tlm_utils/simple_target_socket.h>

#include "bus/simulation.hpp"
#include "energy/hardware.hpp"
#include "memory/storage.hpp"

namespace fxsim::memory {

/// DRAM behind one channel. It models latency and bandwidth, and no rows, banks or refresh.
///
/// Timing: a burst's bytes start `latency_cycles` after its request, or behind those of the burst before, and
/// move at `bits_per_cycle`. Bursts that follow each other share a word.
class Dram : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Dram> dma_socket{"dma_socket"};
  /// For debug transport alone.
  tlm_utils::simple_target_socket<Dram> host_socket{"host_socket"};

  Dram(const sc_core::sc_module_name& name, const bus::Clock& clock, const energy::Dram& config,
       std::uint64_t bytes, energy::MemoryCounters& counters);

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& payload) { return storage_.access(payload); }

  const bus::Clock& clock_;
  energy::Dram config_;
  energy::MemoryCounters& counters_;
  Storage storage_;
  /// The channel is taken until this cycle, less `spare_bits_` of the word before it.
  std::uint64_t free_cycle_ = 0;
  std::uint64_t spare_bits_ = 0;
};

}  // namespace fxsim::memory
