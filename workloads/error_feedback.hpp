/// Rounds a matrix of weights, [inputs, columns], with one step for each column.
#pragma once

#include <span>
#include <vector>

#include "fixed/format.hpp"

namespace fxsim::workloads {

/// The largest magnitude in each.
[[nodiscard]] std::vector<float> largest_of_columns(std::span<const float> weights, std::size_t columns);

/// For each column, the step with the least squared error when weights go to their nearest levels. Each row's
/// error counts by its cost.
[[nodiscard]] std::vector<float> choose_steps(std::span<const float> weights,
                                              const std::vector<float>& row_costs, fixed::Format format);

/// Rounds weights that are in units of their steps a row at a time, and each row makes up for the errors of
/// those before it as far as their inputs are correlated. That is GPTQ (Frantar et al., 2023) as Babai's
/// nearest plane (Chen et al., arXiv 2507.18553), which needs no inverse.
///
/// Only the lower triangle of the inputs' covariance is read. If it is not positive definite, the weights are
/// left as they are.
void round_with_feedback(std::span<float> weights, std::size_t columns, std::vector<float> covariance,
                         fixed::Format format);

}  // namespace fxsim::workloads
