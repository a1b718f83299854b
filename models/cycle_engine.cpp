#include "fixed/packing.hpp"
#include "memory/dram.hpp"
#include "models/engine.hpp"
#include "models/observer.hpp"
#include "models/waveform.hpp"

namespace fxsim::models {
namespace {

using fixed::Value;
using std::uint64_t;
using traces::TensorId;

constexpr uint64_t kMaxDramBytes = uint64_t{1} << 34;

/// The computer that drives the accelerator: it puts tensors in DRAM and reads them back, in no simulated
/// time.
class Host : public sc_core::sc_module {
 public:
  bus::Initiator socket{"socket"};

  Host(const sc_core::sc_module_name& name, const traces::Trace& trace, std::vector<Placement> placements)
      : sc_module(name), trace_(trace), placements_(std::move(placements)) {}

  /// Writes a constant, or one step of an input as sample `slot` of the batch. Slots must come in order.
  void write(TensorId id, uint64_t instance, uint64_t slot) {
    const traces::Tensor& tensor = trace_.tensors[id];
    for (uint64_t done = 0; done < tensor.count; done += kPiece) {
      values_.resize(std::min(kPiece, tensor.count - done));
      tensor.data->read(tensor.first_of(instance) + done, values_);
      const Window window = fetch(id, slot, done, values_.size());
      fixed::pack(values_, tensor.format.bits, window.bytes.data(), window.first_bit);
      socket.debug(tlm::TLM_WRITE_COMMAND, window.address, window.bytes);
    }
  }

  /// The values last until the next call.
  std::span<const Value> read(TensorId id, uint64_t slot, uint64_t first, uint64_t count) {
    values_.resize(count);
    const Window window = fetch(id, slot, first, count);
    fixed::unpack(window.bytes.data(), window.first_bit, trace_.tensors[id].format, values_);
    return values_;
  }

 private:
  static constexpr uint64_t kPiece = 1 << 14;
  struct Window {
    uint64_t address;
    uint64_t first_bit;
    std::span<std::uint8_t> bytes;
  };

  /// The bytes that hold some elements of a tensor.
  Window fetch(TensorId id, uint64_t slot, uint64_t first, uint64_t count) {
    const Placement& place = placements_[id];
    const uint64_t bit = (slot * place.sample_stride + first) * place.bits;
    const uint64_t size = fixed::ceil_div(bit % 8 + count * place.bits, 8);
    bytes_.resize(size + fixed::kUnpackSlack);
    const Window window{place.byte + bit / 8, bit % 8, {bytes_.data(), size}};
    socket.debug(tlm::TLM_READ_COMMAND, window.address, window.bytes);
    return window;
  }

  const traces::Trace& trace_;
  std::vector<Placement> placements_;
  std::vector<Value> values_;
  std::vector<std::uint8_t> bytes_;
};

class Platform {
 public:
  Platform(const traces::Trace& trace, const Arch& arch, const Program& program, const RunOptions& options)
      : trace_(trace),
        clock_(arch.clock_mhz),
        accelerator_("accelerator", clock_, arch, counters_),
        dram_("dram", clock_, arch.dram, program.dram_bytes, counters_.memories[energy::kDram]),
        host_("host", trace, program.placements),
        observer_(trace, options),
        layers_(trace.ops.size()) {
    accelerator_.dma.dram_socket.bind(dram_.dma_socket);
    host_.socket.bind(dram_.host_socket);
    if (!options.vcd.file.empty()) waveform_.emplace(options.vcd, arch, clock_, accelerator_);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
    write_all(traces::Role::constant, 0, 0);
  }

  void run_step(const Program& program, uint64_t first_sample, uint64_t samples, uint64_t step) {
    for (uint64_t slot = 0; slot < samples; ++slot) {
      write_all(traces::Role::input, (first_sample + slot) * trace_.steps + step, slot);
    }
    for (std::size_t op = 0; op < layers_.size(); ++op) {
      run_layer(program.layers[op], op);
      for (uint64_t slot = 0; trace_.has_values && slot < samples; ++slot) {
        observer_.observe(op, first_sample + slot, step, [&](TensorId id, uint64_t first, uint64_t count) {
          return host_.read(id, slot, first, count);
        });
      }
    }
  }

  Results finish() {
    if (waveform_) waveform_->commit();
    return observer_.results(layers_);
  }

 private:
  void write_all(traces::Role role, uint64_t instance, uint64_t slot) {
    for (TensorId id = 0; id < trace_.tensors.size(); ++id) {
      if (trace_.tensors[id].role == role && trace_.tensors[id].data) host_.write(id, instance, slot);
    }
  }

  void run_layer(const Layer& layer, std::size_t op) {
    if (waveform_) waveform_->set_layer(op);
    counters_ = {};
    const uint64_t start = clock_.cycle();
    accelerator_.sequencer.start(layer);
    sc_core::sc_start();
    counters_.cycles = clock_.cycle() - start;
    counters_.stall_cycles = counters_.cycles - counters_.compute_cycles;
    layers_[op].add(counters_);
  }

  const traces::Trace& trace_;
  bus::Simulation simulation_;
  bus::Clock clock_;
  energy::Counters counters_;
  Accelerator accelerator_;
  memory::Dram dram_;
  Host host_;
  std::optional<Waveform> waveform_;
  Observer observer_;
  std::vector<energy::Counters> layers_;
};

}  // namespace

Results run_cycle_engine(const traces::Trace& trace, const Design& design, const RunOptions& options) {
  const Schedule schedule = map_trace(trace, design);
  const Program& largest = schedule.front().program;
  if (largest.dram_bytes > kMaxDramBytes) {
    fail("{}: its tensors need {} bytes of DRAM, and the cycle engine holds at most {}; use the fast engine",
         trace.name, largest.dram_bytes, kMaxDramBytes);
  }
  Platform platform(trace, design.arch, largest, options);
  uint64_t done = 0;
  for (const Batches& batches : schedule) {
    for (uint64_t batch = 0; batch < batches.count; ++batch) {
      for (uint64_t step = 0; step < trace.steps; ++step)
        platform.run_step(batches.program, done, batches.samples, step);
      done += batches.samples;
      if (options.progress) options.progress(done);
    }
  }
  return platform.finish();
}

}  // namespace fxsim::models
