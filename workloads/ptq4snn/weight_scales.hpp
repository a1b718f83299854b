/// What a channel's weight scale must allow for, besides its weights.
#pragma once

#include <cmath>

#include "workloads/spiking/folded_network.hpp"

namespace fxsim::workloads::ptq4snn {

/// A value that float rounding has left beside a whole number is that number.
inline double snapped(double value) {
  const double whole = std::round(value);
  return std::abs(value - whole) <= 2e-7 * std::abs(value) ? whole : value;
}

/// The nearest scale, no finer if it can be, of which `whole` is a multiple.
inline double dividing(double whole, double scale) {
  return whole / std::max(std::floor(whole / scale), 1.0);
}

inline constexpr double kFinestScale = 1e-15;

/// Of the layer's threshold; 0 if it has none.
inline double threshold_magnitude(const spiking::Layer& layer, std::size_t channel) {
  const double theta = layer.spikes() ? std::abs(layer.stages.back().neurons.threshold[channel]) : 0;
  return theta < kFinestScale ? 0 : theta;
}

/// The least scale at which the threshold, and a bias of so many of its steps, fit their 32 bits.
inline double finest_scale(const spiking::Layer& layer, std::size_t channel, double bias_steps) {
  constexpr double kLargestLevel = 1 << 28;
  return std::max(std::max(threshold_magnitude(layer, channel), bias_steps) / kLargestLevel, kFinestScale);
}

/// The scale, no finer than that. A threshold that is subtracted errs again and again unless it is a whole
/// number.
inline double usable_scale(const spiking::Layer& layer, std::size_t channel, double scale,
                           double bias_steps) {
  scale = std::max(scale, finest_scale(layer, channel, bias_steps));
  const double theta = threshold_magnitude(layer, channel);
  return theta > 0 && layer.stages.back().neurons.subtracts() ? dividing(theta, scale) : scale;
}

}  // namespace fxsim::workloads::ptq4snn
