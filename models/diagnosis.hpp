/// What overflow does to a run: each layer beside the same trace with nothing wrapped or saturated.
#pragma once

#include "models/results.hpp"

namespace fxsim::models {

enum class OverflowPlace { accumulator, writeback, state };

struct FirstOverflow {
  std::uint64_t sample = 0;
  std::uint64_t step = 0;
  std::size_t op = 0;
  OverflowPlace place = OverflowPlace::writeback;
  /// The first result or state that it changed, as "y[2, 3]". It is empty if rounding or a clamp hid all.
  std::string element{};
  /// What that would have been, and what it became.
  std::int64_t expected = 0;
  std::int64_t found = 0;

  friend bool operator==(const FirstOverflow&, const FirstOverflow&) = default;
};

/// A width as it is, and one with which this layer would not overflow if no earlier one did.
struct Need {
  int bits = 0;
  int needed_bits = 0;

  friend bool operator==(const Need&, const Need&) = default;
};

struct LayerDiagnosis {
  /// Of its output's real values: the root mean square of the errors over that of the values, and the
  /// largest error.
  double relative_error = 0;
  double max_error = 0;
  std::uint64_t values = 0;
  std::uint64_t wrong_values = 0;
  Need output{};
  /// An unsigned output has negative values, and `needed_bits` counts a sign.
  bool needs_sign = false;
  /// Where the accumulator is wide enough, `needed_bits` only says so.
  std::optional<Need> accumulator{};
  /// Of the channel that lacks the most bits.
  std::optional<Need> state{};
  /// The values with no overflow went past what a diagnosis can follow, and were saturated there.
  bool is_limited = false;
  std::optional<std::uint64_t> first_overflow_sample{};

  friend bool operator==(const LayerDiagnosis&, const LayerDiagnosis&) = default;
};

struct Diagnosis {
  /// One for each op.
  std::vector<LayerDiagnosis> layers;
  std::optional<FirstOverflow> first_overflow;
  /// Samples, or positions, that would be right with no overflow, where the trace has labels.
  std::optional<std::uint64_t> correct;

  friend bool operator==(const Diagnosis&, const Diagnosis&) = default;
};

}  // namespace fxsim::models
