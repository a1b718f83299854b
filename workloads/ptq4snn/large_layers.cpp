#include "workloads/ptq4snn/large_layers.hpp"

#include <cmath>

#include "workloads/error_feedback.hpp"
#include "workloads/ptq4snn/weight_scales.hpp"

namespace fxsim::workloads::ptq4snn {
namespace {

using namespace spiking;

struct Inputs {
  std::vector<float> means;
  std::vector<float> variances;
  /// Empty if there are no moments.
  std::vector<float> covariance{};
};

/// The fewer rows the moments were taken from, the less their correlations are trusted.
Inputs inputs_of(const Moments& moments) {
  const std::size_t depth = moments.size - 1;
  Inputs inputs{std::vector<float>(depth), std::vector<float>(depth, 1)};
  if (moments.products.empty()) return inputs;
  const float* sums = &moments.products[depth * moments.size];
  inputs.covariance.resize(depth * depth);
  double trace = 0;
  for (std::size_t i = 0; i < depth; ++i) {
    inputs.means[i] = sums[i] / sums[depth];
    for (std::size_t j = 0; j <= i; ++j)
      inputs.covariance[i * depth + j] = moments.products[i * moments.size + j] - inputs.means[i] * sums[j];
    trace += inputs.covariance[i * depth + i];
  }
  const auto damping = static_cast<float>(trace / static_cast<double>(moments.rows));
  for (std::size_t i = 0; i < depth; ++i) inputs.variances[i] = inputs.covariance[i * depth + i] += damping;
  return inputs;
}

/// A channel that a power of two holds exactly takes that, and so keeps a voltage that is just at the
/// threshold.
void keep_round_weights(std::span<const float> weights, fixed::Format format, std::vector<float>& steps) {
  const std::vector<float> peaks = largest_of_columns(weights, steps.size());
  for (std::size_t c = 0; c < steps.size(); ++c) {
    const float step = std::exp2(std::ceil(std::log2(peaks[c] / static_cast<float>(format.max()))));
    std::size_t i = c;
    while (i < weights.size() && std::fmod(weights[i], step) == 0) i += steps.size();
    if (i >= weights.size()) steps[c] = step;
  }
}

}  // namespace

void quantize_large_layer(Layer& layer, const Moments& moments, float bias_step, const Settings& settings) {
  const fixed::Format format{settings.weight_bits};
  Synapses& projection = layer.branches.front().projection;
  const std::size_t channels = layer.scale.size();
  Inputs inputs = inputs_of(moments);
  std::vector<float> steps = choose_steps(projection.weights, inputs.variances, format);
  keep_round_weights(projection.weights, format, steps);
  std::vector<double> factors;
  for (std::size_t c = 0; c < channels; ++c) {
    layer.scale[c] = usable_scale(layer, c, steps[c], std::abs(projection.bias[c]) / bias_step);
    factors.push_back(1 / layer.scale[c]);
  }
  multiply(layer, factors);

  const bool learned = settings.rounding == WeightRounding::learned && !inputs.covariance.empty();
  std::vector<float> levels = projection.weights;
  if (learned) round_with_feedback(levels, channels, std::move(inputs.covariance), format);
  for (float& level : levels) level = std::clamp<float>(std::nearbyint(level), format.min(), format.max());
  for (std::size_t k = 0; learned && k < inputs.means.size(); ++k) {
    for (std::size_t c = 0; c < channels; ++c)
      projection.bias[c] +=
          inputs.means[k] * (projection.weights[k * channels + c] - levels[k * channels + c]);
  }
  projection.weights = std::move(levels);
  for (float& bias : projection.bias) bias = std::nearbyint(bias / bias_step) * bias_step;
  for (std::size_t c = 0; layer.spikes() && c < channels; ++c) {
    double& threshold = layer.stages.back().neurons.threshold[c];
    threshold = snapped(threshold);
  }
}

}  // namespace fxsim::workloads::ptq4snn
