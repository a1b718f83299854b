/// The Lyapunov projection: scales a state z down until its energy is at most that of the last state h.
///
/// It takes four passes whatever the data. Truncating every scaled value would lose energy for good, since
/// this state bounds the next, so the repair hands what is left of the bound back, one step to a value: first
/// to the few large values whose step is dear, then to those that truncation cut most. docs/arithmetic.md
/// gives every step.
#pragma once

#include <span>

#include "fixed/arithmetic.hpp"
#include "fixed/row_kernel.hpp"

namespace fxsim::fixed {

/// The most values in a state.
inline constexpr std::size_t kMaxProjectionCount = std::size_t{1} << 28;

struct Projection {
  Format z{};
  Format h{};
  /// Signed, unless z is unsigned: a negative value that wraps in an unsigned format gains energy.
  Format out{};
  /// floor(v_max * count * 4^frac)
  UnsignedWide cap = 0;
};

/// Gives the projected values before they are fitted to the output's format. `count` is the values in a
/// state.
std::unique_ptr<RowKernel> projection_kernel(const Projection& rule, std::size_t count);

/// Projects one state and fits it. Returns how many values the fit changed.
std::uint64_t project(const Projection& rule, Overflow overflow, std::span<const Value> z,
                      std::span<const Value> h, std::span<Value> out);

/// The sum of the squares.
[[nodiscard]] UnsignedWide energy(std::span<const Value> values, Format format);

}  // namespace fxsim::fixed
