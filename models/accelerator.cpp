#include "models/accelerator.hpp"

namespace fxsim::models {

Periphery::Periphery(const sc_core::sc_module_name& name, const bus::Clock& clock, const Arch& arch,
                     energy::Counters& counters)
    : sc_module(name),
      dma("dma", clock, arch, counters),
      ports("ports", arch, counters),
      vector("vector", clock, arch.vector_lanes, ports, counters) {
  for (std::size_t i = 0; i < pe::kStreamSrams; ++i) {
    const std::string sram_name = std::string(energy::kMemoryNames[i]) + "_sram";
    srams.push_back(
        std::make_unique<memory::Sram>(sram_name.c_str(), clock, arch.srams[i], counters.memories[i]));
    dma.sram_sockets[i].bind(srams[i]->dma_socket);
    ports.ports[i].socket.bind(srams[i]->unit_socket);
  }
}

Accelerator::Accelerator(const sc_core::sc_module_name& name, const bus::Clock& clock, const Arch& arch,
                         energy::Counters& counters)
    : Periphery(name, clock, arch, counters),
      matrix("matrix", clock, arch.array(), ports, counters),
      projection("projection", clock, arch.projection_lanes, ports, counters),
      sequencer("sequencer", clock, dma, {&matrix, &vector, &projection}) {}

}  // namespace fxsim::models
