/// The fast engine's values. They depend on the accumulator and the write-back, and on nothing else in a
/// design.
#pragma once

#include "models/observer.hpp"

namespace fxsim::models {

/// What every thread's Evaluator shares.
class EvaluationPlan {
 public:
  EvaluationPlan(const traces::Trace& trace, const Design& design);

 private:
  friend class Evaluator;

  const traces::Trace& trace_;
  const Design& design_;
  /// For each tensor, whether an op reads it.
  std::vector<bool> is_read_;
  /// For each result, the buffer that it has from its op until its last reader.
  std::vector<std::size_t> slots_;
  std::size_t slot_count_ = 0;
  /// For each op, its constant weights, where they are used more than once and there is room to keep them.
  std::vector<std::optional<fixed::PackedWeights>> weights_;
};

/// Computes samples, one at a time. Each thread needs its own.
class Evaluator {
 public:
  Evaluator(const EvaluationPlan& plan, Observer observer);

  void run(std::uint64_t sample);

  /// For each op.
  [[nodiscard]] const std::vector<fixed::ProductCounts>& counts() const { return counts_; }
  [[nodiscard]] const Observer& observer() const { return observer_; }

 private:
  /// Rows of a tensor: in place for a result, or else widened into `scratch`.
  fixed::Block<const fixed::Value> rows_of(traces::TensorId id, std::size_t first, std::size_t rows,
                                           std::size_t cols, std::size_t stride,
                                           fixed::Scratch<fixed::Value>& scratch) const;
  fixed::ChannelValues channels_of(const traces::Op& op);
  /// With no `out`, the observer is given the results piece by piece.
  void multiply(std::size_t index, std::size_t group, const fixed::ChannelValues& channels,
                fixed::Value* out);
  void run_rows(std::size_t index, std::size_t group, const fixed::ChannelValues& channels,
                fixed::Value* out);

  const EvaluationPlan& plan_;
  Observer observer_;
  std::vector<fixed::ProductCounts> counts_;
  /// sample * steps + step
  std::uint64_t instance_ = 0;

  std::vector<fixed::Scratch<fixed::Value>> slots_;
  std::vector<std::unique_ptr<fixed::RowKernel>> kernels_;
  fixed::Gemm gemm_;
  fixed::PackedWeights packed_;
  fixed::Scratch<fixed::Value> a_;
  fixed::Scratch<fixed::Value> b_;
  fixed::Scratch<fixed::Value> pieces_;
  std::array<fixed::Scratch<fixed::Value>, fixed::kParameterCount> parameters_;
  fixed::Scratch<std::int64_t> wide_;
};

}  // namespace fxsim::models
