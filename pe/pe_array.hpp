#pragma once

#include <deque>
#include <span>
#include <variant>
#include <vector>

#include "pe/command.hpp"

namespace fxsim::pe {

/// The output-stationary array of R x C PEs, with its skew and de-skew registers, as arrays that SIMD loops
/// sweep. ReferenceArray is the same hardware with a module for each PE, and the two agree on every cycle.
///
/// Inputs move right and weights move down, one PE on each advance. The registers of a row or column are a
/// window on a longer buffer, and it is the window that moves.
///
/// Timing, in advances, with P pipeline stages: PE (i, j) multiplies a beat i + j after it enters, and adds
/// the product P - 1 later. R + C + P - 2 after a fold's last beat, its rows start to leave, one on each
/// advance, bottom row first. Last beats must be at least R apart.
class PeArray {
 public:
  struct Row {
    std::size_t index;
    /// What the accumulators held, and the true sums, which no real register holds.
    std::span<const std::int64_t> sums;
    std::span<const std::int64_t> exact;
  };

  explicit PeArray(const ArrayShape& shape);

  /// Only while the array is empty. `exact_bits` hold every true sum, which picks the lane type.
  void configure(fixed::Accumulator accumulator, int exact_bits);

  /// The row at the outputs, which the next advance takes away.
  [[nodiscard]] std::optional<Row> result() const;
  /// One clock edge. Rows and columns beyond the spans get zeros. `last` ends a fold's sums.
  void advance(std::span<const fixed::Value> inputs, std::span<const fixed::Value> weights, bool last);

  // The registers of PE (i, j).
  [[nodiscard]] fixed::Value input(std::size_t i, std::size_t j) const {
    return inputs_[i * span_ + origin_ + j];
  }
  [[nodiscard]] fixed::Value weight(std::size_t i, std::size_t j) const {
    return weights_[(origin_ + i) * pitch_ + j];
  }
  [[nodiscard]] std::int64_t sum(std::size_t i, std::size_t j) const;

 private:
  /// A wrapping accumulator is the low bits of the true sum. Only one that saturates needs `held` beside it.
  template <class Lane>
  struct Sums {
    std::vector<Lane> exact;
    std::vector<Lane> held;
  };
  /// A fold's finished sums on their way out.
  struct Drain {
    /// Advances since the fold's last beat.
    std::size_t age = 0;
    std::vector<std::int64_t> sums;
    std::vector<std::int64_t> exact;
  };

  void shift(std::span<const fixed::Value> inputs, std::span<const fixed::Value> weights);
  template <class Lane>
  void multiply(Sums<Lane>& sums) const;
  template <class Lane>
  void capture(Sums<Lane>& sums, Drain& drain) const;
  [[nodiscard]] std::size_t first_row_age() const { return rows_ + cols_ - 1 + delay_; }

  std::size_t rows_;
  std::size_t cols_;
  /// Advances between a multiply and its add.
  std::size_t delay_;
  /// The columns, rounded up to whole SIMD vectors.
  std::size_t pitch_;
  /// The longest skew or path through the array, and the buffers' length.
  std::size_t reach_;
  std::size_t span_;
  /// Where PE (0, 0)'s operands are in the buffers. The skew registers lie below it and the PEs above.
  std::size_t origin_;
  std::vector<fixed::Value> inputs_;
  std::vector<fixed::Value> weights_;

  fixed::Accumulator accumulator_;
  std::variant<Sums<std::int32_t>, Sums<std::int64_t>> sums_;
  std::deque<Drain> drains_;
  Drain spare_;
};

}  // namespace fxsim::pe
