#include "models/unit_timing.hpp"

#include <algorithm>
#include <deque>

namespace fxsim::models {
namespace {

using energy::Counters;
using fixed::ceil_div;
using pe::kReadSteps;
using pe::kWriteSteps;
using std::uint64_t;

/// A step lasts as long as its slowest port. This keeps the few steps that take more than a cycle.
class Stalls {
 public:
  void need(uint64_t step, uint64_t cycles) {
    if (cycles <= 1) return;
    if (extra_.size() <= step - first_) extra_.resize(step - first_ + 1);
    uint64_t& extra = extra_[step - first_];
    if (cycles - 1 > extra) total_ += cycles - 1 - std::exchange(extra, cycles - 1);
  }
  /// No port will ask about an earlier step.
  void forget_before(uint64_t step) {
    const auto known = static_cast<std::ptrdiff_t>(std::min<uint64_t>(step - first_, extra_.size()));
    extra_.erase(extra_.begin(), extra_.begin() + known);
    first_ = step;
  }
  [[nodiscard]] uint64_t total() const { return total_; }

 private:
  std::deque<uint64_t> extra_;
  uint64_t first_ = 0;
  uint64_t total_ = 0;
};

/// Elements going through an SRAM's port.
class Stream {
 public:
  Stream(const Arch& arch, energy::Memory memory, Counters& counters, uint64_t bits, uint64_t first_byte = 0)
      : word_bits_(arch.srams[memory].word_bits),
        banks_(arch.srams[memory].banks),
        bits_(bits),
        first_bit_(8 * first_byte),
        counters_(&counters.memories[memory]) {}

  /// The cycles to read `count` elements. The last word of the read before is still held.
  uint64_t read(uint64_t first, uint64_t count) {
    const uint64_t bit = first_bit_ + first * bits_;
    const uint64_t begin = bit / word_bits_ + (bit / word_bits_ + 1 == end_word_ ? 1 : 0);
    end_word_ = ceil_div(bit + count * bits_, word_bits_);
    counters_->element_reads += count;
    counters_->word_reads += end_word_ - begin;
    return ceil_div(end_word_ - begin, banks_);
  }

  /// `total` elements, `width` in each step from `step` on.
  void read_beats(uint64_t first, uint64_t total, uint64_t width, uint64_t step, Stalls& stalls) {
    for (uint64_t done = 0; done < total; done += width, ++step) {
      if (done > 0 && width * bits_ <= word_bits_ * banks_) {  // A beat that follows another cannot wait.
        read(first + done, total - done);
        return;
      }
      stalls.need(step, read(first + done, std::min(width, total - done)));
    }
  }

  /// The cycles to write the words that `count` more elements fill; at the stream's end, also the last word.
  uint64_t write(uint64_t count, bool last) {
    first_bit_ += count * bits_;
    const uint64_t end = last ? ceil_div(first_bit_, word_bits_) : first_bit_ / word_bits_;
    const uint64_t words = end - std::exchange(end_word_, end);
    counters_->element_writes += count;
    counters_->word_writes += words;
    return ceil_div(words, banks_);
  }

 private:
  uint64_t word_bits_;
  uint64_t banks_;
  uint64_t bits_;
  uint64_t first_bit_;
  energy::MemoryCounters* counters_;
  uint64_t end_word_ = 0;
};

class CommandCost {
 public:
  CommandCost(const pe::Work& work, const pe::Setup& setup, const Arch& arch)
      : work_(work),
        setup_(setup),
        a_(arch, energy::kInput, counters_, setup.product.x.bits),
        b_(arch, energy::kWeight, counters_, setup.b.bits),
        out_(arch, energy::kOutput, counters_, setup.product.writeback.format.bits) {
    for (std::size_t p = 0; p < fixed::kParameterCount; ++p) {
      if (!setup.parameters[p]) continue;
      parameters_.emplace_back(arch, energy::kParameter, counters_, setup.parameters[p]->bits,
                               setup.parameter_byte(p, work.cols));
    }
  }

  Counters on_array(const pe::ArrayShape& array) {
    const uint64_t depth = work_.depth;
    // Advances from a fold's first beat until its bottom row leaves, and until its top row has left.
    const uint64_t fill = depth + array.rows + array.cols + array.pipeline_stages - 3;
    const uint64_t period = array.overlap_folds ? std::max(depth, array.rows) : fill + array.rows;
    // A command of depth 0 takes up a drain whose lower rows have left.
    const uint64_t first_exit = depth > 0 ? fill : 0;
    const uint64_t exiting_rows = depth > 0 ? array.rows : work_.out_end;

    uint64_t start = 0;
    for (uint64_t col = 0; col < work_.cols; col += array.cols) {
      const uint64_t cols = std::min(array.cols, work_.cols - col);
      for (uint64_t row = 0; row < work_.rows; row += array.rows, start += period) {
        const uint64_t rows = std::min(array.rows, work_.rows - row);
        stalls_.forget_before(start);
        a_.read_beats(work_.a_first + row * depth, rows * depth, rows, start, stalls_);
        b_.read_beats(work_.b_first + col * depth, cols * depth, cols, start, stalls_);
        counters_.macs += rows * cols * depth;
        counters_.input_moves += rows * depth * array.cols;
        counters_.weight_moves += cols * depth * array.rows;
        if (!work_.writes()) continue;

        const uint64_t exit_step = kReadSteps + start + first_exit;
        if (row == 0) read_parameters(col, cols, exit_step);
        const bool last_fold = row + rows == work_.rows && col + cols == work_.cols;
        for (uint64_t r = std::min(rows, work_.out_end - row); r-- > work_.out_begin;) {
          write(cols, last_fold && r == work_.out_begin, exit_step + exiting_rows - 1 - r);
          counters_.result_moves += cols * (array.rows - r);
        }
      }
    }
    return finish(work_.writes() ? start - period + first_exit + exiting_rows - work_.out_begin : depth);
  }

  Counters on_lanes(uint64_t lanes, uint64_t Counters::*adds, uint64_t Counters::*multiplies) {
    const uint64_t cols = work_.cols;
    uint64_t step = 0;
    for (uint64_t row = 0; row < work_.rows; ++row) {
      stalls_.forget_before(step);
      for (int index = work_.pass_begin; index < work_.pass_end; ++index) {
        const fixed::Pass& pass = setup_.passes[index];
        a_.read_beats(row * cols, cols, lanes, step, stalls_);
        if (pass.reads_b) b_.read_beats(row * cols, cols, lanes, step, stalls_);
        const bool writes = work_.writes() && index + 1 == work_.pass_end;
        for (uint64_t col = 0; writes && col < cols; col += lanes) {
          const uint64_t count = std::min(lanes, cols - col);
          read_parameters(col, count, step + col / lanes);
          write(count, row + 1 == work_.rows && col + count == cols, kReadSteps + step + col / lanes);
        }
        counters_.*adds += cols * pass.adds;
        counters_.*multiplies += cols * pass.multiplies;
        step += ceil_div(cols, lanes) + (work_.finishes ? pass.latency : 0);
      }
    }
    return finish(step);
  }

 private:
  void read_parameters(uint64_t first, uint64_t count, uint64_t step) {
    uint64_t cycles = 0;
    for (Stream& parameter : parameters_) cycles += parameter.read(first, count);
    stalls_.need(step, cycles);
  }

  void write(uint64_t count, bool last, uint64_t ready_step) {
    stalls_.need(ready_step + kWriteSteps, out_.write(count, last));
    counters_.writebacks += count;
    if (setup_.multiplies()) counters_.writeback_multiplies += count;
  }

  Counters finish(uint64_t advances) {
    counters_.compute_cycles = advances;
    counters_.cycles = kReadSteps + advances + (work_.writes() ? kWriteSteps : 0) + stalls_.total();
    return counters_;
  }

  const pe::Work& work_;
  const pe::Setup& setup_;
  Counters counters_;
  Stalls stalls_;
  Stream a_;
  Stream b_;
  Stream out_;
  std::vector<Stream> parameters_;
};

}  // namespace

Counters cost_of(const pe::Work& work, traces::Unit unit, const pe::Setup& setup, const Arch& arch) {
  CommandCost cost(work, setup, arch);
  if (unit == traces::Unit::array) return cost.on_array(arch.array());
  if (unit == traces::Unit::vector) {
    return cost.on_lanes(arch.vector_lanes, &Counters::vector_adds, &Counters::vector_multiplies);
  }
  return cost.on_lanes(arch.projection_lanes, &Counters::projection_adds, &Counters::projection_multiplies);
}

Counters cost_of(const memory::Transfer& transfer, const Arch& arch) {
  // Every eighth run lies in its bytes as the first does.
  const memory::Runs runs = transfer.runs();
  uint64_t bytes = 0;
  uint64_t edge_bytes = 0;
  for (uint64_t i = 0; i < std::min<uint64_t>(8, runs.count); ++i) {
    const uint64_t begin = (transfer.first + i * runs.stride) * transfer.bits % 8;
    const uint64_t end = begin + runs.elements * transfer.bits;
    const uint64_t alike = ceil_div(runs.count - i, 8);
    bytes += alike * ceil_div(end, 8);
    edge_bytes += alike * ((begin != 0 ? 1 : 0) + (end % 8 != 0 ? 1 : 0));
  }
  const energy::Sram& config = arch.srams[transfer.sram];
  const uint64_t word_bytes = config.word_bits / 8;
  const uint64_t sram_words = ceil_div(transfer.sram_byte % word_bytes + transfer.sram_bytes(), word_bytes);
  const uint64_t dram_words = ceil_div(8 * bytes, arch.dram.bits_per_cycle);

  Counters counters;
  counters.cycles = arch.dram.latency_cycles + std::max(dram_words, ceil_div(sram_words, config.banks));
  energy::MemoryCounters& sram = counters.memories[transfer.sram];
  energy::MemoryCounters& dram = counters.memories[energy::kDram];
  if (transfer.is_store) {
    sram.element_reads = dram.element_writes = transfer.elements();
    sram.word_reads = sram_words;
    dram.word_writes = dram_words;
    dram.word_reads = ceil_div(8 * edge_bytes, arch.dram.bits_per_cycle);
    if (edge_bytes != 0) counters.cycles += arch.dram.latency_cycles + dram.word_reads;
  } else {
    dram.element_reads = sram.element_writes = transfer.elements();
    dram.word_reads = dram_words;
    sram.word_writes = sram_words;
  }
  return counters;
}

}  // namespace fxsim::models
