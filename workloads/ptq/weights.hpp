/// Rounds a layer's weights, with one step for each output channel.
/// Rows are rounded with error feedback, and the bias then takes the mean of the error that is left.
#pragma once

#include "workloads/ptq/statistics.hpp"

namespace fxsim::workloads::ptq {

/// Gives the layer its weight_grid, and weights on it. Its input must have a grid. With no moments, each
/// weight goes to the nearest level.
void quantize_weights(const Graph& graph, Layer& layer, const std::vector<Moments>& moments, int bits);

/// The sum of the squared weights, times their gains, that each of the input's channels meets.
[[nodiscard]] std::vector<double> weight_energy(const Graph& graph, const Layer& layer);

/// About the squared error that rounded weights add to one row of results, if the input has these steps.
[[nodiscard]] double weight_error(const Graph& graph, const Layer& layer, const Spread& input,
                                  const std::vector<double>& input_steps, int bits);

}  // namespace fxsim::workloads::ptq
