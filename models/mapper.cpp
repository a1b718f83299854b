#include "models/mapper.hpp"

namespace fxsim::models {
namespace {

using fixed::ceil_div;
using memory::Transfer;

/// Bit addresses then stay within 64 bits.
constexpr fixed::Wide kMaxDramBits = fixed::Wide{1} << 60;

/// The same elements, with columns as the lines that are gathered in panels.
Transfer by_columns(Transfer transfer, std::uint64_t panel) {
  std::swap(transfer.lines, transfer.length);
  std::swap(transfer.line_stride, transfer.element_stride);
  transfer.panel = panel;
  return transfer;
}

}  // namespace

Layer::Layer(const traces::Op& op, const pe::Setup& setup, const Arch& arch, std::uint64_t samples,
             const std::vector<Placement>& placements)
    : op_(op),
      setup_(setup),
      array_(arch.array()),
      a_{placements[op.a.tensor], op.a},
      b_(op.b ? Operand{placements[op.b->tensor], *op.b} : Operand{}),
      out_{placements[op.out.tensor], op.out} {
  // Samples are just more rows if each operand either runs on from one sample into the next, or has no rows.
  const auto runs_on = [&](const Operand& operand) {
    return operand.placement.sample_stride == op.rows * operand.view.row_stride;
  };
  const bool on_array = op.unit == traces::Unit::array;
  bool as_rows = op.groups == 1 && runs_on(a_) && (on_array ? b_.placement.sample_stride == 0 : runs_on(b_));
  for (std::size_t p = 0; p < parameters_.size(); ++p) {
    if (op.parameters[p]) parameters_[p].placement = placements[*op.parameters[p]];
    as_rows = as_rows && runs_on(parameters_[p]);
  }
  rows_ = op.rows * (as_rows ? samples : 1);
  tiling_ = choose_tiling(op, rows_, setup, arch);

  const std::uint64_t row_tiles = ceil_div(rows_, tiling_.rows);
  const std::uint64_t col_tiles = ceil_div(op.cols, tiling_.cols);
  trips_ = {as_rows ? 1 : samples, op.groups, row_tiles, 1, 1};
  if (on_array) {
    trips_[kInner] = col_tiles;
    if (!tiling_.rows_outer) std::swap(trips_[kOuter], trips_[kInner]);
    trips_[kPhase] = ceil_div(op.depth, tiling_.depth) + ceil_div(tiling_.rows, tiling_.out_rows) - 1;
  } else if (col_tiles > 1) {
    trips_[kPhase] = setup.passes.size() * col_tiles;
  }
}

Transfer Layer::transfer(energy::Memory sram, const Operand& operand, const Index& index, Span rows,
                         Span cols) {
  const traces::Operand& view = operand.view;
  return {.is_store = sram == energy::kOutput,
          .sram = sram,
          .bits = operand.placement.bits,
          .dram_byte = operand.placement.byte,
          .first = index[kSample] * operand.placement.sample_stride + index[kGroup] * view.group_stride +
                   rows.first * view.row_stride + cols.first * view.col_stride,
          .lines = rows.size,
          .length = cols.size,
          .line_stride = view.row_stride,
          .element_stride = view.col_stride};
}

void Layer::add_results(Tile& tile, const Index& index, Span rows, Span cols) const {
  tile.store = transfer(energy::kOutput, out_, index, rows, cols);
  for (std::size_t p = 0; p < parameters_.size(); ++p) {
    if (!setup_.parameters[p]) continue;
    tile.loads[energy::kParameter].push_back(
        transfer(energy::kParameter, parameters_[p], index, {0, 1}, cols));
    tile.loads[energy::kParameter].back().sram_byte = setup_.parameter_byte(p, cols.size);
  }
}

Layer::Span Layer::part(std::uint64_t index, std::uint64_t size, std::uint64_t whole) {
  return {index * size, std::min(size, whole - index * size)};
}

std::uint64_t Layer::alike_trips(std::size_t loop) const {
  if (loop != kPhase) return trips_[loop] - 1;
  // An operand that stays whole in its buffer is read from another place in each phase.
  return op_.unit != traces::Unit::array || tiling_.whole_a || tiling_.whole_b
             ? 0
             : ceil_div(op_.depth, tiling_.depth) - 1;
}

Tile Layer::tile(const Index& index) const {
  return op_.unit == traces::Unit::array ? product_tile(index) : row_tile(index);
}

/// The phases add the pieces of the reduction. The last of those starts to drain, and the rest drain upwards.
Tile Layer::product_tile(const Index& index) const {
  const Span rows = part(index[tiling_.rows_outer ? kOuter : kInner], tiling_.rows, rows_);
  const Span cols = part(index[tiling_.rows_outer ? kInner : kOuter], tiling_.cols, op_.cols);
  const std::uint64_t pieces = ceil_div(op_.depth, tiling_.depth);
  Tile tile;
  pe::Work& work = tile.work;

  if (index[kPhase] + 1 >= pieces) {
    const std::uint64_t drained = (index[kPhase] + 1 - pieces) * tiling_.out_rows;
    if (drained >= rows.size) return tile;
    work.out_end = rows.size - drained;
    work.out_begin = work.out_end - std::min(work.out_end, tiling_.out_rows);
    add_results(tile, index, {rows.first + work.out_begin, work.out_end - work.out_begin}, cols);
    tile.store = by_columns(*tile.store, array_.cols);
    tile.store->reversed = array_.rows;
  }
  work.rows = rows.size;
  work.cols = cols.size;
  if (index[kPhase] < pieces) {
    const Span piece = part(index[kPhase], tiling_.depth, op_.depth);
    const Span whole{0, op_.depth};
    work.depth = piece.size;
    work.a_first = tiling_.whole_a ? piece.first * rows.size : 0;
    work.b_first = tiling_.whole_b ? piece.first * cols.size : 0;
    tile.loads[energy::kInput] = {transfer(energy::kInput, a_, index, rows, tiling_.whole_a ? whole : piece)};
    tile.loads[energy::kInput].front().panel = array_.rows;
    tile.loads[energy::kWeight] = {
        by_columns(transfer(energy::kWeight, b_, index, tiling_.whole_b ? whole : piece, cols), array_.cols)};
  }
  return tile;
}

/// Rows that fit have one phase. A row that does not has one for each piece in each pass.
Tile Layer::row_tile(const Index& index) const {
  const std::uint64_t pieces = ceil_div(op_.cols, tiling_.cols);
  const Span rows = part(index[kOuter], tiling_.rows, rows_);
  const Span cols = part(index[kPhase] % pieces, tiling_.cols, op_.cols);
  const auto passes = static_cast<int>(setup_.passes.size());
  Tile tile;
  pe::Work& work = tile.work;
  work.rows = rows.size;
  work.cols = cols.size;
  work.pass_begin = static_cast<int>(index[kPhase] / pieces);
  work.pass_end = pieces == 1 ? passes : work.pass_begin + 1;
  work.finishes = cols.first + cols.size == op_.cols;

  tile.loads[energy::kInput] = {transfer(energy::kInput, a_, index, rows, cols)};
  if (std::any_of(setup_.passes.begin() + work.pass_begin, setup_.passes.begin() + work.pass_end,
                  [](const fixed::Pass& pass) { return pass.reads_b; })) {
    tile.loads[energy::kWeight] = {transfer(energy::kWeight, b_, index, rows, cols)};
  }
  if (work.pass_end == passes) {
    work.out_end = rows.size;
    add_results(tile, index, rows, cols);
  }
  return tile;
}

Schedule map_trace(const traces::Trace& trace, const Design& design) {
  const std::uint64_t batch = std::min(design.arch.batch, trace.samples);
  Program layout;
  for (const traces::Tensor& tensor : trace.tensors) {
    const bool is_constant = tensor.role == traces::Role::constant;
    const fixed::Wide bits = fixed::Wide{tensor.count} * tensor.format.bits * (is_constant ? 1 : batch);
    if (fixed::Wide{layout.dram_bytes} * 8 + bits > kMaxDramBits) {
      fail("{}: a batch of {} samples needs more than 2^60 bits of DRAM; lower schedule.batch in {}",
           trace.name, batch, design.arch.source);
    }
    layout.placements.push_back({layout.dram_bytes, is_constant ? 0 : tensor.count, tensor.format.bits});
    layout.dram_bytes += ceil_div(static_cast<std::uint64_t>(bits), 8);
  }

  Schedule schedule{{trace.samples / batch, batch, layout}};
  if (trace.samples % batch != 0) schedule.push_back({1, trace.samples % batch, layout});
  for (Batches& batches : schedule) {
    for (std::size_t i = 0; i < trace.ops.size(); ++i) {
      batches.program.layers.emplace_back(trace.ops[i], design.setups[i], design.arch, batches.samples,
                                          layout.placements);
    }
  }
  return schedule;
}

}  // namespace fxsim::models
