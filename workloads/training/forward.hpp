/// Runs a network on libtorch, in floating point or as fixed-point hardware would.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "workloads/quantizer.hpp"
#include "workloads/training/evaluation.hpp"
#include "workloads/training/libtorch.hpp"

namespace fxsim::workloads {

/// What a batch leaves behind. Tensors have the samples first.
struct Pass {
  /// The last op's real values.
  at::Tensor output;
  std::vector<at::Tensor> hidden_states;
  /// The sum of the squares of what activations have beyond kSafeRange of their format's range.
  at::Tensor range_excess = at::zeros({});
  std::int64_t writebacks = 0;
  std::int64_t overflows = 0;

  /// A sample's class is that of its largest output, the lowest on a tie.
  [[nodiscard]] Tally tally(const at::Tensor& labels) const;
};

/// A view of the samples' own memory.
[[nodiscard]] at::Tensor inputs_of(const Samples& samples, const Network& network);
[[nodiscard]] at::Tensor labels_of(const Samples& samples);

/// The Lyapunov energy of each sample of a batch of states: the mean of its squares.
[[nodiscard]] at::Tensor energy_of(const at::Tensor& states);

/// The projection of each sample in real numbers, which also gives the integer one its gradient.
[[nodiscard]] at::Tensor project_ideally(const at::Tensor& z, const at::Tensor& h, double v_max);
/// 1.2 times the 99th percentile of the first states' energies.
[[nodiscard]] at::Tensor v_max_of(const at::Tensor& energies);

/// Holds the parameters as they were when it was made. Any number of threads may run batches at once.
///
/// With Arithmetic::fixed_point each op computes in float from quantized operands, and its result is then
/// rounded and fitted as the write-back would. The projection is the simulator's own integer kernel.
/// Gradients pass straight through rounding and wrapping, and stop at a value that saturated.
class Forward {
 public:
  static constexpr float kSafeRange = 0.75F;

  struct Options {
    Arithmetic arithmetic;
    bool gradients = false;
    bool range_excess = false;
  };

  Forward(const Model& model, Options options);

  /// In the order of Network::parameters().
  [[nodiscard]] const std::vector<at::Tensor>& parameters() const { return parameters_; }
  /// Runs the ops up to and including `last`.
  [[nodiscard]] Pass run(const at::Tensor& inputs, const Op& last) const;

 private:
  using Values = std::map<std::string, at::Tensor>;

  [[nodiscard]] bool quantized() const { return options_.arithmetic == Arithmetic::fixed_point; }
  [[nodiscard]] at::Tensor load(const std::string& name, const at::Tensor& real) const;
  [[nodiscard]] at::Tensor compute(const Op& op, const Values& values) const;
  [[nodiscard]] at::Tensor write_back(const Op& op, const at::Tensor& wide, Pass& pass) const;
  [[nodiscard]] at::Tensor project_exactly(const Op& op, const Values& values, Pass& pass) const;

  const Model& model_;
  Options options_;
  Formats formats_;
  std::vector<at::Tensor> parameters_;
  Values constants_;
};

}  // namespace fxsim::workloads
