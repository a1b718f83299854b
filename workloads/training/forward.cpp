#include "workloads/training/forward.hpp"

#include <cmath>
#include <span>
#include <stdexcept>

#include "fixed/projection.hpp"
#include "traces/decimal.hpp"
#include "workloads/training/batched_matmul.hpp"

namespace fxsim::workloads {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// Has the values of `forward_values` and the gradient of `x`.
struct StraightThrough : torch::autograd::Function<StraightThrough> {
  static at::Tensor forward(AutogradContext* /*context*/, const at::Tensor& /*x*/,
                            const at::Tensor* forward_values) {
    return *forward_values;
  }
  static variable_list backward(AutogradContext* /*context*/, const variable_list& gradients) {
    return {gradients[0], {}};
  }
};

at::Tensor straight_through(const at::Tensor& x, const at::Tensor& values) {
  return StraightThrough::apply(x, &values);
}

/// libtorch's order of a batch of images' axes. The values stay where they are.
at::Tensor channels_first(const at::Tensor& images) { return images.permute({0, 3, 1, 2}); }

at::Tensor channels_last(const at::Tensor& images) { return images.permute({0, 2, 3, 1}).contiguous(); }

}  // namespace

Tally Pass::tally(const at::Tensor& labels) const {
  const auto correct = output.flatten(1).argmax(1).eq(labels).sum().item<std::int64_t>();
  return {labels.size(0), correct, writebacks, overflows};
}

at::Tensor inputs_of(const Samples& samples, const Network& network) {
  return view_of(samples.inputs, batch_shape(samples.count, network.input().shape));
}

at::Tensor labels_of(const Samples& samples) {
  return view_of(samples.labels, {samples.count}).to(at::kLong);
}

at::Tensor energy_of(const at::Tensor& states) { return (states * states).flatten(1).mean(1); }

at::Tensor v_max_of(const at::Tensor& energies) {
  constexpr double kPercentile = 0.99;
  constexpr double kMargin = 1.2;
  return energies.quantile(kPercentile).to(at::kDouble) * kMargin;
}

at::Tensor project_ideally(const at::Tensor& z, const at::Tensor& h, double v_max) {
  constexpr double kLeastEnergy = 1e-12;  // Keeps the gradient finite at a state of zeros.
  const at::Tensor bound = energy_of(h).clamp(kLeastEnergy, std::max(v_max, kLeastEnergy));
  const at::Tensor scale = (bound / energy_of(z).clamp_min(kLeastEnergy)).clamp_max(1).sqrt();
  return (z.flatten(1) * scale.unsqueeze(1)).view_as(z);
}

Forward::Forward(const Model& model, Options options)
    : model_(model), options_(options), formats_(choose_formats(model)) {
  for (const Parameter& parameter : model.network.parameters()) {
    const at::Tensor real = view_of(model.weights.at(parameter.name), parameter.shape);
    parameters_.push_back(load(parameter.name, real).set_requires_grad(options.gradients));
    constants_[parameter.name] = parameters_.back();
  }
}

Pass Forward::run(const at::Tensor& inputs, const Op& last) const {
  Pass pass;
  Values values = constants_;
  const std::string input = model_.network.input().name;
  values[input] = load(input, inputs);
  for (const Op& op : model_.network.ops()) {
    pass.output = compute(op, values);
    if (op.shift != 0) pass.output = pass.output * std::ldexp(1.0, -op.shift);
    if (op.relu) pass.output = at::relu(pass.output);
    if (quantized()) {
      pass.writebacks += pass.output.numel();
      pass.output = op.kind == OpKind::project
                        ? straight_through(pass.output, project_exactly(op, values, pass))
                        : write_back(op, pass.output.contiguous(), pass);
    }
    values[op.name] = pass.output;
    if (op.hidden_state) pass.hidden_states.push_back(pass.output);
    if (&op == &last) break;
  }
  return pass;
}

at::Tensor Forward::load(const std::string& name, const at::Tensor& real) const {
  at::Tensor loaded = real.clone(at::MemoryFormat::Contiguous);
  if (quantized())
    fake_quantize(span_of(real), formats_.at(name), fixed::Overflow::saturate, span_of(loaded));
  return loaded;
}

at::Tensor Forward::compute(const Op& op, const Values& values) const {
  const auto in = [&](std::size_t index) -> const at::Tensor& { return values.at(op.inputs[index]); };
  switch (op.kind) {
    case OpKind::linear:
      return at::addmm(in(2), in(0).flatten(0, -2), in(1)).view(batch_shape(in(0).size(0), op.shape));
    case OpKind::conv:
      return channels_last(at::conv2d(channels_first(in(0)), in(1).permute({3, 2, 0, 1}), in(2),
                                      op.window.stride, op.window.padding));
    case OpKind::batched_matmul:
      return batched_matmul(in(0), in(1), op);
    case OpKind::sum_rows:
      return in(0).sum(1, /*keepdim=*/true);
    case OpKind::average_pool:
      return channels_last(at::avg_pool2d(channels_first(in(0)), op.window.size));
    case OpKind::add:
      return in(0) + in(1);
    case OpKind::layer_norm:
      return at::layer_norm(in(0), op.shape.back(), in(1), in(2), Network::kLayerNormEpsilon);
    case OpKind::softmax:
      return at::softmax(in(0), -1);
    case OpKind::gelu:
      return at::gelu(in(0));
    case OpKind::project:
      return project_ideally(in(0), in(1), model_.v_max);
  }
  throw std::logic_error("unknown kind of op");
}

at::Tensor Forward::write_back(const Op& op, const at::Tensor& wide, Pass& pass) const {
  const FixedPoint format = formats_.at(op.name);
  const fixed::Overflow overflow = model_.numerics.overflow;
  const at::Tensor kept = at::empty_like(wide);
  const WritebackSummary summary = fake_quantize(span_of(wide), format, overflow, span_of(kept));
  pass.overflows += summary.overflows;
  if (const float safe = kSafeRange * format.limit(); options_.range_excess && summary.peak > safe) {
    const at::Tensor excess = at::softshrink(wide, safe).flatten();
    pass.range_excess = pass.range_excess + excess.dot(excess);
  }
  const bool saturated = summary.overflows != 0 && overflow == fixed::Overflow::saturate;
  return straight_through(saturated ? at::hardtanh(wide, -format.limit(), format.limit()) : wide, kept);
}

at::Tensor Forward::project_exactly(const Op& op, const Values& values, Pass& pass) const {
  const FixedPoint z_format = formats_.at(op.inputs[0]);
  const FixedPoint h_format = formats_.at(op.inputs[1]);
  const FixedPoint format = formats_.at(op.name);
  const std::vector<fixed::Value> z = to_levels(span_of(values.at(op.inputs[0])), z_format);
  const std::vector<fixed::Value> h = to_levels(span_of(values.at(op.inputs[1])), h_format);
  const std::size_t count = element_count(op.shape);
  const auto cap = traces::floor_of_product(model_.v_max, count, 2 * format.frac, ~fixed::UnsignedWide{0});
  const fixed::Projection rule{z_format.integer(), h_format.integer(), format.integer(), cap};
  const at::Tensor levels = at::empty(values.at(op.inputs[0]).sizes(), at::kInt);
  for (std::size_t first = 0; first < z.size(); first += count) {
    pass.overflows += static_cast<std::int64_t>(fixed::project(
        rule, model_.numerics.overflow, std::span(z).subspan(first, count),
        std::span(h).subspan(first, count), span_of<fixed::Value>(levels).subspan(first, count)));
  }
  return levels.to(at::kFloat) * format.step();
}

}  // namespace fxsim::workloads
