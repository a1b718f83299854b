#include "memory/sram.hpp"

#include "fixed/format.hpp"

namespace fxsim::memory {

Sram::Sram(const sc_core::sc_module_name& name, const bus::Clock& clock, const energy::Sram& config,
           energy::MemoryCounters& counters)
    : sc_module(name),
      clock_(clock),
      counters_(counters),
      word_bytes_(config.word_bits / 8),
      banks_(config.banks),
      storage_(config.buffers * config.buffer_bytes()) {
  unit_socket.register_b_transport(this, &Sram::b_transport);
  dma_socket.register_b_transport(this, &Sram::b_transport);
}

void Sram::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const unsigned bytes = storage_.access(payload);
  if (bytes == 0) return;
  const std::uint64_t words = fixed::ceil_div(payload.get_address() % word_bytes_ + bytes, word_bytes_);
  (payload.is_read() ? counters_.word_reads : counters_.word_writes) += words;
  delay += words <= banks_ ? clock_.period() : clock_.duration(fixed::ceil_div(words, banks_));
}

}  // namespace fxsim::memory
