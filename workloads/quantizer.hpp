/// Chooses each tensor's format, and rounds real values to it. Training and export share both steps.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "workloads/model.hpp"

namespace fxsim::workloads {

/// A signed format whose integers, or levels, stand for level * 2^-frac.
struct FixedPoint {
  int bits;
  int frac;

  [[nodiscard]] fixed::Format integer() const { return {bits, true}; }
  /// The real value of level 1.
  [[nodiscard]] float step() const;
  /// The magnitude of the most negative real value.
  [[nodiscard]] float limit() const;
};

using Formats = std::map<std::string, FixedPoint>;

/// The format of the input, of each op's result and of each parameter.
///
/// Activations share one format, but for guard bits and score headroom. Each parameter gets the finest
/// power-of-two scale that holds its largest value; a product's bias is in the units of its accumulator.
[[nodiscard]] Formats choose_formats(const Model& model);

/// Rounds to the nearest level, ties to even, and saturates.
[[nodiscard]] std::vector<fixed::Value> to_levels(std::span<const float> values, FixedPoint format);

struct WritebackSummary {
  std::int64_t overflows;
  float peak;  ///< The largest magnitude, rounded but not yet fitted.
};

/// Sets `out` to the real values that a write-back of `values` would keep.
WritebackSummary fake_quantize(std::span<const float> values, FixedPoint format, fixed::Overflow overflow,
                               std::span<float> out);

}  // namespace fxsim::workloads
