#include "pe/stream_unit.hpp"

namespace fxsim::pe {

StreamUnit::StreamUnit(const sc_core::sc_module_name& name, const bus::Clock& clock, SramPorts& ports,
                       energy::Counters& counters)
    : sc_module(name), ports_(ports), counters_(counters), writeback_(ports.out, counters), clock_(clock) {
  SC_METHOD(on_edge);
  sensitive << edge_;
  dont_initialize();
}

void StreamUnit::start(const Command& command) {
  work_ = command.work;
  step_ = 0;
  advanced_all_ = false;
  ports_.open(*setup_, command);
  begin();
  edge_.notify(clock_.period());
}

void StreamUnit::on_edge() {
  const std::size_t slot = step_ % kSlots;
  if (!stalled_) {
    writeback_.begin_step();
    request(slot, advancing());
  }
  stalled_ = !ports_.work();
  const bool advances = !stalled_ && advancing();
  if (!stalled_) {
    ports_.a.take(beats_[slot].a);
    ports_.b.take(beats_[slot].b);
    receive(slot);
    ++step_;
  }
  if (advances) {
    const std::size_t oldest = (slot + 1) % kSlots;
    advanced_all_ = advance(oldest, beats_[oldest]);
    ++counters_.compute_cycles;
  }
  if (probe) probe(advances);
  (advanced_all_ && !stalled_ && !writeback_.busy() ? done_ : edge_).notify(clock_.period());
}

}  // namespace fxsim::pe
