#include "memory/dram.hpp"

#include "fixed/format.hpp"

namespace fxsim::memory {

Dram::Dram(const sc_core::sc_module_name& name, const bus::Clock& clock, const energy::Dram& config,
           std::uint64_t bytes, energy::MemoryCounters& counters)
    : sc_module(name), clock_(clock), config_(config), counters_(counters), storage_(bytes) {
  dma_socket.register_b_transport(this, &Dram::b_transport);
  host_socket.register_transport_dbg(this, &Dram::transport_dbg);
}

void Dram::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const std::uint64_t bits = std::uint64_t{8} * storage_.access(payload);
  if (bits == 0) return;
  if (const std::uint64_t earliest = clock_.cycle(delay) + config_.latency_cycles; earliest >= free_cycle_) {
    free_cycle_ = earliest;
    spare_bits_ = 0;
  }
  const std::uint64_t words = fixed::ceil_div(bits - std::min(bits, spare_bits_), config_.bits_per_cycle);
  spare_bits_ = spare_bits_ + words * config_.bits_per_cycle - bits;
  free_cycle_ += words;
  (payload.is_read() ? counters_.word_reads : counters_.word_writes) += words;
  delay = clock_.duration(free_cycle_) - sc_core::sc_time_stamp();
}

}  // namespace fxsim::memory
