/// Adds tensors and ops to a spiking network's trace, under names that are unique.
#pragma once

#include <set>

#include "traces/trace_writer.hpp"
#include "workloads/spiking/geometry.hpp"

namespace fxsim::workloads::spiking {

using Integers = std::vector<std::int64_t>;

/// A tensor of the trace, and what its integers can be.
struct Tensor {
  std::string name;
  Extent extent;
  fixed::Range range;
  int frac = 0;
  std::vector<double> scale{};
  /// Its shape in the trace, if that is not its extent's.
  traces::Shape shape{};
};

[[nodiscard]] inline fixed::Range hull(fixed::Range a, fixed::Range b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max)};
}

[[nodiscard]] OrderedJson window_keys(const Window& window);
void set_unless(OrderedJson& keys, const char* key, const OrderedJson& value, const OrderedJson& usual);

class OpWriter {
 public:
  /// With `flat_vectors`, a tensor of one position is [C], and not [1, 1, C].
  OpWriter(traces::TraceWriter& trace, bool flat_vectors) : trace_(trace), flat_vectors_(flat_vectors) {}

  [[nodiscard]] bool has_flat_vectors() const { return flat_vectors_; }
  /// Claims the name, or if it is taken, one like it.
  std::string unique(const std::string& wanted);
  [[nodiscard]] traces::TensorSpec spec_of(const Tensor& tensor) const;

  /// Applies to the ops from here on.
  void set_last_step_only(bool only) { last_step_only_ = only; }
  /// Adds an op that is named after its output.
  Tensor emit(const char* kind, const std::vector<std::string>& inputs, Tensor output,
              const OrderedJson& keys = OrderedJson::object());
  std::string constant(traces::TensorSpec spec, std::span<const fixed::Value> values);
  /// One number for each channel, in the units of `like`.
  std::string channel_constant(const std::string& name, const Integers& values, const Tensor& like);

  /// The exact sum.
  Tensor add(const std::string& name, const Tensor& a, const Tensor& b);
  Tensor pool(const char* kind, const Tensor& x, const Window& window, Tensor output,
              OrderedJson keys = OrderedJson::object());
  Tensor reshape(const Tensor& x, traces::Shape shape);

 private:
  traces::TraceWriter& trace_;
  bool flat_vectors_;
  bool last_step_only_ = false;
  std::set<std::string> names_;
};

}  // namespace fxsim::workloads::spiking
