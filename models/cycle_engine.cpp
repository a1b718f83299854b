#include "models/engine.hpp"
#include "models/host.hpp"
#include "models/waveform.hpp"

namespace fxsim::models {

Results run_cycle_engine(const traces::Trace& trace, const Design& design, const RunOptions& options) {
  const Schedule schedule = map_trace(trace, design);
  const bus::Simulation simulation;
  const bus::Clock clock(design.arch.clock_mhz);
  energy::Counters counters;
  Accelerator accelerator("accelerator", clock, design.arch, counters);
  Host host("host", clock, trace, design.arch, schedule, options, counters);
  accelerator.dma.dram_socket.bind(host.dram.dma_socket);
  std::optional<Waveform> waveform;
  if (!options.vcd.file.empty()) waveform.emplace(options.vcd, design.arch, clock, accelerator);

  std::vector<energy::Counters> layers(trace.ops.size());
  run_schedule(trace, schedule, {&host}, options,
               [&](const Layer& layer, std::size_t op, std::uint64_t /*sample*/) {
                 if (waveform) waveform->set_layer(op);
                 counters = {};
                 const std::uint64_t start = clock.cycle();
                 accelerator.sequencer.start(layer);
                 sc_core::sc_start();
                 counters.cycles = clock.cycle() - start;
                 counters.stall_cycles = counters.cycles - counters.compute_cycles;
                 layers[op].add(counters);
                 return true;
               });
  if (waveform) waveform->commit();
  return host.observer.results(layers);
}

}  // namespace fxsim::models
