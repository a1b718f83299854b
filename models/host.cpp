#include "models/host.hpp"

#include "fixed/packing.hpp"

namespace fxsim::models {
namespace {

using std::uint64_t;
using traces::TensorId;

constexpr uint64_t kMaxDramBytes = uint64_t{1} << 34;
constexpr uint64_t kPiece = 1 << 14;

uint64_t dram_bytes(const traces::Trace& trace, const Schedule& schedule) {
  const uint64_t bytes = schedule.front().program.dram_bytes;
  if (bytes > kMaxDramBytes) {
    fail("{}: its tensors need {} bytes of DRAM, and the cycle engine holds at most {}; use the fast engine",
         trace.name, bytes, kMaxDramBytes);
  }
  return bytes;
}

}  // namespace

Host::Host(const sc_core::sc_module_name& name, const bus::Clock& clock, const traces::Trace& trace,
           const Arch& arch, const Schedule& schedule, const RunOptions& options, energy::Counters& counters)
    : sc_module(name),
      dram("dram", clock, arch.dram, dram_bytes(trace, schedule), counters.memories[energy::kDram]),
      observer(trace, options),
      trace_(trace),
      placements_(schedule.front().program.placements) {
  socket_.bind(dram.host_socket);
}

Host::Window Host::fetch(TensorId id, uint64_t slot, uint64_t first, uint64_t count) {
  const Placement& place = placements_[id];
  const uint64_t bit = (slot * place.sample_stride + first) * place.bits;
  const uint64_t size = fixed::ceil_div(bit % 8 + count * place.bits, 8);
  values_.resize(count);
  bytes_.resize(size + fixed::kUnpackSlack);
  const Window window{place.byte + bit / 8, bit % 8, {bytes_.data(), size}};
  socket_.debug(tlm::TLM_READ_COMMAND, window.address, window.bytes);
  return window;
}

void Host::write_all(traces::Role role, uint64_t instance, uint64_t slot) {
  for (TensorId id = 0; id < trace_.tensors.size(); ++id) {
    const traces::Tensor& tensor = trace_.tensors[id];
    for (uint64_t done = 0; tensor.role == role && tensor.data && done < tensor.count; done += kPiece) {
      const Window window = fetch(id, slot, done, std::min(kPiece, tensor.count - done));
      tensor.data->read(tensor.first_of(instance) + done, values_);
      fixed::pack(values_, tensor.format.bits, window.bytes.data(), window.first_bit);
      socket_.debug(tlm::TLM_WRITE_COMMAND, window.address, window.bytes);
    }
  }
}

void Host::observe(std::size_t op, uint64_t sample, uint64_t step, uint64_t slot) {
  if (!trace_.has_values) return;
  observer.observe(op, sample, step, [&](TensorId id, uint64_t first, uint64_t count) {
    const Window window = fetch(id, slot, first, count);
    fixed::unpack(window.bytes.data(), window.first_bit, trace_.tensors[id].format, values_);
    return std::span(values_);
  });
}

void run_schedule(const traces::Trace& trace, const Schedule& schedule, std::initializer_list<Host*> hosts,
                  const RunOptions& options, const LayerRunner& run_layer) {
  sc_core::sc_start(sc_core::SC_ZERO_TIME);  // Binds the sockets.
  for (Host* host : hosts) host->write_all(traces::Role::constant, 0, 0);
  uint64_t done = 0;
  for (const Batches& batches : schedule) {
    const auto each_sample = [&](auto visit) {
      for (Host* host : hosts) {
        for (uint64_t slot = 0; slot < batches.samples; ++slot) visit(*host, done + slot, slot);
      }
    };
    for (uint64_t batch = 0; batch < batches.count; ++batch) {
      for (uint64_t step = 0; step < trace.steps; ++step) {
        each_sample([&](Host& host, uint64_t sample, uint64_t slot) {
          host.write_all(traces::Role::input, sample * trace.steps + step, slot);
        });
        for (std::size_t op = 0; op < trace.ops.size(); ++op) {
          if (!run_layer(batches.program.layers[op], op, done)) return;
          each_sample(
              [&](Host& host, uint64_t sample, uint64_t slot) { host.observe(op, sample, step, slot); });
        }
      }
      done += batches.samples;
      if (options.progress) options.progress(done);
    }
  }
}

}  // namespace fxsim::models
