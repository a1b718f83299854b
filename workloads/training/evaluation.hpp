/// Forward passes over a whole split. No result depends on the number of threads.
#pragma once

#include <cstdint>
#include <vector>

#include "workloads/data/samples.hpp"
#include "workloads/model.hpp"

namespace fxsim::workloads {

enum class Arithmetic { floating_point, fixed_point };

/// Counts over some samples.
struct Tally {
  std::int64_t samples = 0;
  std::int64_t correct = 0;
  std::int64_t writebacks = 0;
  std::int64_t overflows = 0;

  Tally& operator+=(const Tally& other);
  [[nodiscard]] double accuracy() const;
  /// 0 where nothing was written back.
  [[nodiscard]] double overflow_rate() const;
};

struct Evaluation {
  Tally tally;
  /// The largest Lyapunov energy of any layer's output, in any sample.
  double largest_energy = 0;
  /// The last op's real values, one sample after another.
  std::vector<float> outputs;
};

/// The samples must have labels.
[[nodiscard]] Evaluation evaluate(const Model& model, Arithmetic arithmetic, const Samples& samples,
                                  int threads);

/// 1.2 times the 99th percentile, over the samples, of the first hidden state's energy in floating point.
[[nodiscard]] double calibrate_v_max(const Model& model, const Samples& samples, int threads);

}  // namespace fxsim::workloads
