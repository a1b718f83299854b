#include "workloads/ptq/weights.hpp"

#include <cblas.h>

#include <algorithm>
#include <cmath>

#include "workloads/error_feedback.hpp"

namespace fxsim::workloads::ptq {
namespace {

/// Of the mean variance, added to each input's.
constexpr double kDamping = 0.01;
/// What making up for errors typically leaves of their square.
constexpr double kErrorLeft = 0.5;
/// Half of the 32 bits' range is left for the zero points and the correction.
constexpr double kLargestBias = 1 << 30;

/// One group's weights as a matrix of their own, times their rows' factors and their columns' gains.
struct Matrix {
  std::size_t columns;
  std::vector<float> values;

  Matrix(const Layer& layer, std::size_t group, const std::vector<float>& row_factors)
      : columns(layer.channels() / layer.groups), values(layer.depth() * columns) {
    const std::vector<float> gains(&layer.gain[group * columns], &layer.gain[group * columns] + columns);
    for (std::size_t k = 0; k < row_factors.size(); ++k) {
      const float* source = layer.values->data() + k * layer.channels() + group * columns;
      for (std::size_t n = 0; n < columns; ++n) row(k)[n] = source[n] * row_factors[k] * gains[n];
    }
  }

  float* row(std::size_t k) { return &values[k * columns]; }
};

/// The lower triangle of the inputs' covariance, each input divided by its factor. The fewer rows it was
/// taken from, the less it is trusted.
std::vector<float> covariance(const Moments& moments, const float* factors) {
  const std::size_t size = moments.size;
  std::vector<float> matrix(size * size);
  double trace = 0;
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double centred =
          moments.products[i * size + j] - moments.sums[i] * moments.sums[j] / moments.rows;
      matrix[i * size + j] = static_cast<float>(centred / (moments.rows * factors[i] * factors[j]));
    }
    trace += matrix[i * size + i] = std::max(0.0F, matrix[i * size + i]);
  }
  const double damping = trace * (kDamping / static_cast<double>(size) + 1 / moments.rows);
  for (std::size_t i = 0; i < size; ++i) matrix[i * size + i] += static_cast<float>(damping);
  return matrix;
}

}  // namespace

void quantize_weights(const Graph& graph, Layer& layer, const std::vector<Moments>& moments, int bits) {
  const fixed::Format format{bits, true};
  const std::vector<double>& input_steps = graph.input_of(layer).grid->steps;
  const std::size_t depth = layer.depth();
  const std::size_t each = moments.size() / layer.groups;
  std::vector<float> rounded(layer.values->size());
  std::vector<double> all_steps;
  for (std::int64_t group = 0; group < layer.groups; ++group) {
    const std::span blocks = std::span(moments).subspan(group * each, each);
    const std::vector<float> factors = graph.relative_steps(layer, group, input_steps);
    Matrix weights(layer, group, factors);
    const std::size_t columns = weights.columns;
    const std::size_t first = group * columns;

    std::vector<std::vector<float>> covariances;
    std::vector<float> variances(depth, 1);
    std::vector<double> means(depth);
    for (const Moments& block : blocks) {
      covariances.push_back(covariance(block, &factors[block.first]));
      for (std::size_t k = 0; k < block.size; ++k) {
        variances[block.first + k] = covariances.back()[k * block.size + k];
        means[block.first + k] = block.sums[k] / block.rows;
      }
    }
    std::vector<float> steps = choose_steps(weights.values, variances, format);
    const double input_step = input_steps[graph.input_channel(layer, group, 0)];
    for (std::size_t n = 0; n < columns; ++n) {
      const double zero = layer.grid->zeros[first + n] * layer.grid->steps[first + n];
      const double bias = std::abs(layer.bias[first + n]) + std::abs(zero) + layer.grid->steps[first + n];
      steps[n] = std::max(steps[n], static_cast<float>(bias / input_step / kLargestBias));
    }
    for (std::size_t k = 0; k < depth; ++k)
      std::transform(weights.row(k), weights.row(k) + columns, steps.begin(), weights.row(k), std::divides());
    for (std::size_t i = 0; i < each; ++i) {
      round_with_feedback({weights.row(blocks[i].first), blocks[i].size * columns}, columns,
                          std::move(covariances[i]), format);
    }
    Grid::of(std::vector<double>(columns, 1), format.min(), format.max()).to_levels(weights.values);

    for (std::size_t k = 0; k < depth; ++k) {
      const std::size_t row = k * layer.channels() + first;
      for (std::size_t n = 0; n < columns; ++n) {
        rounded[row + n] = weights.row(k)[n] * steps[n] / factors[k];
        layer.bias[first + n] +=
            means[k] * ((*layer.values)[row + n] * layer.gain[first + n] - rounded[row + n]);
      }
    }
    all_steps.insert(all_steps.end(), steps.begin(), steps.end());
  }
  layer.values = std::make_shared<const std::vector<float>>(std::move(rounded));
  layer.weight_grid = Grid::of(std::move(all_steps), format.min(), format.max());
  std::ranges::fill(layer.gain, 1);
}

std::vector<double> weight_energy(const Graph& graph, const Layer& layer) {
  std::vector<double> energy(graph.input_of(layer).channels());
  for (std::int64_t group = 0; group < layer.groups; ++group) {
    Matrix weights(layer, group, std::vector<float>(layer.depth(), 1));
    for (std::size_t k = 0; k < layer.depth(); ++k) {
      energy[graph.input_channel(layer, group, k)] +=
          cblas_sdot(static_cast<int>(weights.columns), weights.row(k), 1, weights.row(k), 1);
    }
  }
  return energy;
}

double weight_error(const Graph& graph, const Layer& layer, const Spread& input,
                    const std::vector<double>& input_steps, int bits) {
  double total = 0;
  for (std::int64_t group = 0; group < layer.groups; ++group) {
    const std::vector<float> factors = graph.relative_steps(layer, group, input_steps);
    double variance = 0;
    for (std::size_t k = 0; k < factors.size(); ++k) {
      variance += input.variance(graph.input_channel(layer, group, k)) / (double{factors[k]} * factors[k]);
    }
    const Matrix weights(layer, group, factors);
    for (const float peak : largest_of_columns(weights.values, weights.columns))
      total += variance * peak * peak;
  }
  // Rounding to a step s has the variance s^2 / 12.
  return kErrorLeft * total / (12 * std::exp2(2 * (bits - 1)));
}

}  // namespace fxsim::workloads::ptq
