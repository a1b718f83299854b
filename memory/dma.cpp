#include "memory/dma.hpp"

#include <utility>

#include "fixed/packing.hpp"

namespace fxsim::memory {

using sc_core::sc_time;

Dma::Dma(const sc_core::sc_module_name& name, const bus::Clock& clock, const energy::Hardware& hardware,
         energy::Counters& counters)
    : sc_module(name), clock_(clock), hardware_(hardware), counters_(counters) {
  SC_METHOD(run);
  sensitive << wake_;
  dont_initialize();
}

void Dma::start(const Transfer& transfer) {
  transfer_ = transfer;
  has_edges_ = false;
  wake_.notify(clock_.period());
}

void Dma::run() {
  if (transfer_.is_store && !std::exchange(has_edges_, true)) {
    if (const sc_time wait = read_edges(); wait != sc_core::SC_ZERO_TIME) return wake_.notify(wait);
  }
  dram_order_.resize(transfer_.elements());
  sram_order_.resize(transfer_.elements());
  bytes_.resize(transfer_.sram_bytes() + 1 + fixed::kUnpackSlack);

  sc_time dram_side;
  sc_time sram_side;
  if (transfer_.is_store) {
    sram_side = move_sram();
    reorder();
    dram_side = move_dram();
  } else {
    dram_side = move_dram();
    reorder();
    sram_side = move_sram();
  }
  counters_.memories[transfer_.is_store ? transfer_.sram : energy::kDram].element_reads +=
      transfer_.elements();
  counters_.memories[transfer_.is_store ? energy::kDram : transfer_.sram].element_writes +=
      transfer_.elements();
  done_.notify(std::max(dram_side, clock_.duration(hardware_.dram.latency_cycles) + sram_side));
}

Dma::Burst Dma::burst(const Runs& runs, std::uint64_t index) const {
  const std::uint64_t begin = (transfer_.first + index * runs.stride) * transfer_.bits;
  const std::uint64_t end = begin + runs.elements * transfer_.bits;
  return {transfer_.dram_byte + begin / 8, fixed::ceil_div(end, 8) - begin / 8,
          static_cast<unsigned>(begin % 8), static_cast<unsigned>(end % 8)};
}

sc_time Dma::read_edges() {
  const Runs runs = transfer_.runs();
  edges_.assign(2 * runs.count, 0);
  sc_time wait;
  for (std::uint64_t i = 0; i < runs.count; ++i) {
    const Burst run = burst(runs, i);
    if (run.first_bit != 0) wait = dram_socket.read(run.address, {&edges_[2 * i], 1});
    if (run.end_bit != 0) wait = dram_socket.read(run.address + run.bytes - 1, {&edges_[2 * i + 1], 1});
  }
  return wait;
}

sc_time Dma::move_dram() {
  const Runs runs = transfer_.runs();
  sc_time end;
  Burst last{};
  std::uint8_t last_byte = 0;
  for (std::uint64_t i = 0; i < runs.count; ++i) {
    const Burst run = burst(runs, i);
    const std::span bytes(bytes_.data(), run.bytes);
    const std::span values(dram_order_.data() + i * runs.elements, runs.elements);
    if (transfer_.is_store) {
      bytes.back() = edges_[2 * i + 1];
      // Short runs can share a byte, and then the one before has already changed it.
      if (run.first_bit != 0)
        bytes.front() = run.address + 1 == last.address + last.bytes ? last_byte : edges_[2 * i];
      fixed::pack(values, transfer_.bits, bytes.data(), run.first_bit);
      end = dram_socket.write(run.address, bytes);
      last = run;
      last_byte = bytes.back();
    } else {
      end = dram_socket.read(run.address, bytes);
      fixed::unpack(bytes.data(), run.first_bit, {transfer_.bits}, values);
    }
  }
  return end;
}

sc_time Dma::move_sram() {
  bus::Initiator& socket = sram_sockets[transfer_.sram];
  const std::uint64_t address =
      transfer_.buffer * hardware_.srams[transfer_.sram].buffer_bytes() + transfer_.sram_byte;
  const std::span bytes(bytes_.data(), transfer_.sram_bytes());
  if (!transfer_.is_store) {
    bytes.back() = 0;
    fixed::pack(sram_order_, transfer_.bits, bytes.data(), 0);
    return socket.write(address, bytes);
  }
  const sc_time end = socket.read(address, bytes);
  fixed::unpack(bytes.data(), 0, {transfer_.bits}, sram_order_);
  return end;
}

void Dma::reorder() {
  const Transfer t = transfer_;
  const std::uint64_t line_step = t.by_lines() ? t.length : 1;
  const std::uint64_t element_step = t.by_lines() ? 1 : t.lines;
  fixed::Value* in_sram = sram_order_.data();
  for (std::uint64_t line = 0; line < t.lines; line += t.panel) {
    const std::uint64_t lines = std::min(t.panel, t.lines - line);
    for (std::uint64_t block = 0; block < t.length; block += t.reversed) {
      for (std::uint64_t e = std::min(block + t.reversed, t.length); e-- > block; in_sram += lines) {
        fixed::Value* in_dram = dram_order_.data() + line * line_step + e * element_step;
        if (t.is_store) {
          for (std::uint64_t l = 0; l < lines; ++l) in_dram[l * line_step] = in_sram[l];
        } else {
          for (std::uint64_t l = 0; l < lines; ++l) in_sram[l] = in_dram[l * line_step];
        }
      }
    }
  }
}

}  // namespace fxsim::memory
