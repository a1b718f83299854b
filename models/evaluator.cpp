#include "models/evaluator.hpp"

namespace fxsim::models {
namespace {

using fixed::Block;
using fixed::Value;
using traces::Op;
using traces::TensorId;

/// Weights are packed in slabs of columns with about this many elements, and this many are kept between
/// samples.
constexpr std::size_t kSlabElements = std::size_t{1} << 22;
constexpr std::size_t kKeptElements = std::size_t{1} << 25;
/// Rows are read and computed in blocks of about this many elements, which stay in cache.
constexpr std::size_t kBlockElements = std::size_t{1} << 12;

Block<const Value> read_rows(const traces::Data& data, std::size_t first, std::size_t rows, std::size_t cols,
                             std::size_t stride, fixed::Scratch<Value>& scratch) {
  const bool in_one_piece = stride == cols || stride == 0;
  const std::size_t pieces = in_one_piece ? 1 : rows;
  const std::size_t size = stride == cols ? rows * cols : cols;
  Value* values = scratch.at_least(pieces * size);
  for (std::size_t i = 0; i < pieces; ++i) data.read(first + i * stride, {values + i * size, size});
  return {values, rows, cols, stride == 0 ? 0 : cols};
}

/// Packs `cols` columns of an op's b, the first of which starts at element `first`.
void pack_weights(const Op& op, fixed::Format format, std::size_t first, std::size_t cols, auto rows_of,
                  fixed::PackedWeights& packed) {
  packed.reset(op.depth, cols, format);
  if (op.b->col_stride != 1) {
    const Block<const Value> columns = rows_of(first, cols, op.depth, op.b->col_stride);
    return packed.set_rows(0, op.depth, columns.data, 1, columns.stride);
  }
  constexpr std::size_t kRows = 16;
  for (std::size_t k = 0; k < op.depth; k += kRows) {
    const Block<const Value> rows =
        rows_of(first + k * op.b->row_stride, std::min(kRows, op.depth - k), cols, op.b->row_stride);
    packed.set_rows(k, rows.rows, rows.data, rows.stride, 1);
  }
}

}  // namespace

EvaluationPlan::EvaluationPlan(const traces::Trace& trace, const Design& design)
    : trace_(trace),
      design_(design),
      is_read_(trace.tensors.size()),
      slots_(trace.tensors.size()),
      weights_(trace.ops.size()) {
  std::vector<std::vector<TensorId>> dead_after(trace.ops.size());
  std::vector<bool> read_later(trace.tensors.size());
  for (std::size_t i = trace.ops.size(); i-- > 0;) {
    std::vector<TensorId> ids = trace.ops[i].reads();
    for (const TensorId id : ids) is_read_[id] = true;
    ids.push_back(trace.ops[i].out.tensor);
    for (const TensorId id : ids) {
      if (trace.tensors[id].role == traces::Role::result && !read_later[id]) dead_after[i].push_back(id);
      read_later[id] = true;
    }
  }

  std::vector<std::size_t> free_slots;
  std::size_t room = trace.samples * trace.steps > 1 ? kKeptElements : 0;
  fixed::Scratch<Value> scratch;
  for (std::size_t i = 0; i < trace.ops.size(); ++i) {
    const Op& op = trace.ops[i];
    if (free_slots.empty()) free_slots.push_back(slot_count_++);
    slots_[op.out.tensor] = free_slots.back();
    free_slots.pop_back();
    for (const TensorId id : dead_after[i]) free_slots.push_back(slots_[id]);

    if (op.unit != traces::Unit::array || op.groups > 1) continue;
    const traces::Tensor& w = trace.tensors[op.b->tensor];
    const std::size_t size = op.depth * fixed::PackedWeights::padded(op.cols);
    if (w.role != traces::Role::constant || size > std::min(room, kSlabElements)) continue;
    const auto rows_of = [&](auto... where) { return read_rows(*w.data, where..., scratch); };
    pack_weights(op, w.format, 0, op.cols, rows_of, weights_[i].emplace());
    room -= std::min(room, weights_[i]->footprint());
  }
}

Evaluator::Evaluator(const EvaluationPlan& plan, Observer observer)
    : plan_(plan), observer_(std::move(observer)), counts_(plan.trace_.ops.size()), slots_(plan.slot_count_) {
  for (const Op& op : plan.trace_.ops) kernels_.push_back(op.kernel ? op.kernel->clone() : nullptr);
}

void Evaluator::run(std::uint64_t sample) {
  const traces::Trace& trace = plan_.trace_;
  const Observer::Lookup lookup = [this](TensorId id, std::size_t first, std::size_t count) {
    return std::span(slots_[plan_.slots_[id]].data() + first, count);
  };
  for (std::uint64_t step = 0; step < trace.steps; ++step) {
    instance_ = sample * trace.steps + step;
    for (std::size_t i = 0; i < trace.ops.size(); ++i) {
      const Op& op = trace.ops[i];
      const fixed::ChannelValues channels = channels_of(op);
      if (!op.kernel && op.groups == 1 && !plan_.is_read_[op.out.tensor] && observer_.takes_pieces(i)) {
        multiply(i, 0, channels, nullptr);
        continue;
      }
      Value* out = slots_[plan_.slots_[op.out.tensor]].at_least(trace.tensors[op.out.tensor].count);
      for (std::size_t group = 0; group < op.groups; ++group, out += op.out.group_stride) {
        op.kernel ? run_rows(i, group, channels, out) : multiply(i, group, channels, out);
      }
      observer_.observe(i, sample, step, lookup);
    }
  }
}

Block<const Value> Evaluator::rows_of(TensorId id, std::size_t first, std::size_t rows, std::size_t cols,
                                      std::size_t stride, fixed::Scratch<Value>& scratch) const {
  const traces::Tensor& tensor = plan_.trace_.tensors[id];
  if (tensor.role == traces::Role::result)
    return {slots_[plan_.slots_[id]].data() + first, rows, cols, stride};
  return read_rows(*tensor.data, tensor.first_of(instance_) + first, rows, cols, stride, scratch);
}

fixed::ChannelValues Evaluator::channels_of(const Op& op) {
  fixed::ChannelValues channels{};
  for (std::size_t p = 0; p < channels.size(); ++p) {
    if (op.parameters[p]) channels[p] = rows_of(*op.parameters[p], 0, 1, op.cols, 0, parameters_[p]).data;
  }
  return channels;
}

void Evaluator::multiply(std::size_t index, std::size_t group, const fixed::ChannelValues& channels,
                         Value* out) {
  const Op& op = plan_.trace_.ops[index];
  const pe::Setup& setup = plan_.design_.setups[index];
  const auto& kept = plan_.weights_[index];
  const std::size_t slab =
      kept ? op.cols : fixed::PackedWeights::padded(fixed::ceil_div(kSlabElements, op.depth));
  for (std::size_t col = 0; col < op.cols; col += slab) {
    if (!kept) {
      pack_weights(
          op, setup.b, group * op.b->group_stride + col * op.b->col_stride, std::min(slab, op.cols - col),
          [&](auto... where) { return rows_of(op.b->tensor, where..., b_); }, packed_);
    }
    const fixed::PackedWeights& w = kept ? *kept : packed_;
    const std::size_t block = fixed::Gemm::block_rows(w);
    for (std::size_t row = 0; row < op.rows; row += block) {
      const Block<const Value> x = rows_of(op.a.tensor, group * op.a.group_stride + row * op.a.row_stride,
                                           std::min(block, op.rows - row), op.depth, op.a.row_stride, a_);
      const std::size_t first = row * op.out.row_stride + col;
      Value* results = out != nullptr ? out + first : pieces_.at_least(x.rows * w.cols());
      counts_[index] += gemm_.multiply(setup.product, x, w, channels.from(col), results,
                                       out != nullptr ? op.out.row_stride : w.cols());
      // Whole rows follow each other, and are one piece.
      const std::size_t piece_rows = w.cols() == op.cols ? x.rows : 1;
      for (std::size_t r = 0; out == nullptr && r < x.rows; r += piece_rows) {
        observer_.record(op.out.tensor, instance_, first + r * op.cols,
                         {results + r * w.cols(), piece_rows * w.cols()});
      }
    }
  }
}

void Evaluator::run_rows(std::size_t index, std::size_t group, const fixed::ChannelValues& channels,
                         Value* out) {
  const Op& op = plan_.trace_.ops[index];
  const std::size_t block = fixed::ceil_div(kBlockElements, op.cols);
  for (std::size_t row = 0; row < op.rows; row += block) {
    const std::size_t rows = std::min(block, op.rows - row);
    const auto block_of = [&](const traces::Operand& operand, fixed::Scratch<Value>& scratch) {
      return rows_of(operand.tensor, group * operand.group_stride + row * operand.row_stride, rows, op.cols,
                     operand.row_stride, scratch);
    };
    const Block<const Value> b = op.b ? block_of(*op.b, b_) : Block<const Value>{};
    std::int64_t* wide = wide_.at_least(rows * op.cols);
    kernels_[index]->run({block_of(op.a, a_).data, b.data, channels[fixed::kGain], wide, op.cols}, rows,
                         b.stride);
    counts_[index].writeback_overflows +=
        write_back(plan_.design_.setups[index].product.writeback, channels,
                   Block<const std::int64_t>{wide, rows, op.cols, op.cols}, out + row * op.cols, op.cols);
  }
}

}  // namespace fxsim::models
