#include "workloads/error_feedback.hpp"

#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "fixed/simd.hpp"

/// LAPACK's Cholesky factorization, which OpenBLAS has and gives no header for.
extern "C" void spotrf_(const char* triangle, const int* size, float* matrix, const int* stride, int* status,
                        std::size_t triangle_length);

namespace fxsim::workloads {
namespace {

/// L, in place, where the matrix is L L'. False if rounding has left it with none.
bool factorize(std::vector<float>& matrix, int size) {
  int status = 0;
  // Column-major, so its upper triangle is our lower one.
  spotrf_("U", &size, matrix.data(), &size, &status, 1);
  return status == 0;
}

/// Rounds `size` rows, in units of their steps, from the last to the first. With errors e, the cost is the
/// sum of the squares of L' e, whose element k is settled by row k once the later rows are.
void round_rows(float* weights, int size, int columns, const std::vector<float>& lower,
                fixed::Format format) {
  constexpr int kRowsAtOnce = 32;
  const auto least = static_cast<float>(format.min());
  const auto greatest = static_cast<float>(format.max());
  const std::size_t width = columns;
  std::vector<float> errors(size * width);
  std::vector<float> carried(kRowsAtOnce * width);
  for (int end = size; end > 0; end -= kRowsAtOnce) {
    const int first = std::max(0, end - kRowsAtOnce);
    if (end < size) {
      cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, end - first, columns, size - end, 1,
                  &lower[end * size + first], size, &errors[end * width], columns, 0, carried.data(),
                  columns);
    }
    fixed::vectorized([&] {
      for (int k = end - 1; k >= first; --k) {
        float* __restrict carry = &carried[(k - first) * width];
        for (int j = k + 1; j < end; ++j) {
          const float factor = lower[j * size + k];
          const float* error = &errors[j * width];
          for (std::size_t n = 0; n < width; ++n) carry[n] += factor * error[n];
        }
        float* __restrict row = weights + k * width;
        float* __restrict error = &errors[k * width];
        const float share = 1 / lower[k * size + k];
        for (std::size_t n = 0; n < width; ++n) {
          const float level = std::max(least, std::min(greatest, std::nearbyint(row[n] + share * carry[n])));
          error[n] = row[n] - level;
          row[n] = level;
        }
      }
    });
  }
}

}  // namespace

std::vector<float> largest_of_columns(std::span<const float> weights, std::size_t columns) {
  std::vector<float> peaks(columns);
  fixed::vectorized([=, peak = peaks.data()] {
    for (const float* x = weights.data(); x != weights.data() + weights.size(); x += columns) {
      for (std::size_t n = 0; n < columns; ++n) peak[n] = std::max(+peak[n], std::abs(x[n]));
    }
  });
  return peaks;
}

std::vector<float> choose_steps(std::span<const float> weights, const std::vector<float>& row_costs,
                                fixed::Format format) {
  // With more bits than this, clipping the largest weight gains next to nothing.
  constexpr int kMostBitsToClip = 6;
  constexpr int kTrials = 16;
  const auto least = static_cast<float>(format.min());
  const auto greatest = static_cast<float>(format.max());
  std::vector<float> steps = largest_of_columns(weights, weights.size() / row_costs.size());
  for (float& step : steps) step = std::max(step / greatest, 1e-20F);
  if (format.bits > kMostBitsToClip) return steps;

  std::vector<float> best = steps;
  std::vector<float> least_errors(steps.size(), std::numeric_limits<float>::infinity());
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<float> errors(steps.size());
    fixed::vectorized([&, step = steps.data(), error = errors.data(), count = steps.size()] {
      for (std::size_t k = 0; k < row_costs.size(); ++k) {
        const float* row = &weights[k * count];
        const float cost = row_costs[k];
        for (std::size_t n = 0; n < count; ++n) {
          const float miss =
              row[n] - step[n] * std::max(least, std::min(greatest, std::nearbyint(row[n] / step[n])));
          error[n] += cost * miss * miss;
        }
      }
    });
    for (std::size_t n = 0; n < steps.size(); ++n) {
      if (errors[n] < least_errors[n]) std::tie(least_errors[n], best[n]) = std::pair(errors[n], steps[n]);
      steps[n] *= format.bits <= 3 ? 0.88F : 0.95F;
    }
  }
  return best;
}

void round_with_feedback(std::span<float> weights, std::size_t columns, std::vector<float> covariance,
                         fixed::Format format) {
  const auto size = static_cast<int>(weights.size() / columns);
  if (factorize(covariance, size))
    round_rows(weights.data(), size, static_cast<int>(columns), covariance, format);
}

}  // namespace fxsim::workloads
