#pragma once

#include "bus/initiator.hpp"
#include "memory/dram.hpp"
#include "models/mapper.hpp"
#include "models/observer.hpp"

namespace fxsim::models {

/// A DRAM, and the computer that puts tensors in it and reads them back, in no simulated time.
class Host : public sc_core::sc_module {
 public:
  memory::Dram dram;
  Observer observer;

  /// Fails if the DRAM would be too large to hold.
  Host(const sc_core::sc_module_name& name, const bus::Clock& clock, const traces::Trace& trace,
       const Arch& arch, const Schedule& schedule, const RunOptions& options, energy::Counters& counters);

  /// Writes every constant, or one step of every input as sample `slot` of the batch.
  void write_all(traces::Role role, std::uint64_t instance, std::uint64_t slot);
  /// Shows the observer what an op has left in DRAM.
  void observe(std::size_t op, std::uint64_t sample, std::uint64_t step, std::uint64_t slot);

 private:
  /// The bytes that hold some elements of a tensor.
  struct Window {
    std::uint64_t address;
    std::uint64_t first_bit;
    std::span<std::uint8_t> bytes;
  };
  Window fetch(traces::TensorId id, std::uint64_t slot, std::uint64_t first, std::uint64_t count);

  bus::Initiator socket_{"socket"};
  const traces::Trace& trace_;
  const std::vector<Placement>& placements_;
  std::vector<fixed::Value> values_;
  std::vector<std::uint8_t> bytes_;
};

/// Runs a layer of the batch that starts with a sample. Returns false to end the run.
using LayerRunner = std::function<bool(const Layer&, std::size_t op, std::uint64_t first_sample)>;

/// Takes the hosts through a schedule: they write each step's inputs, and observe each layer after it has
/// run.
void run_schedule(const traces::Trace& trace, const Schedule& schedule, std::initializer_list<Host*> hosts,
                  const RunOptions& options, const LayerRunner& run_layer);

}  // namespace fxsim::models
