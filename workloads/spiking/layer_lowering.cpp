#include "workloads/spiking/layer_lowering.hpp"

#include <cmath>
#include <optional>

#include "traces/op_definition.hpp"
#include "workloads/spiking/units.hpp"
#include "workloads/spiking/vectors.hpp"

namespace fxsim::workloads::spiking {
namespace {

using fixed::Range;

/// One number if all channels agree.
template <class T>
OrderedJson per_channel(const std::vector<T>& values) {
  const bool differ = std::ranges::adjacent_find(values, std::not_equal_to()) != values.end();
  return differ ? OrderedJson(values) : OrderedJson(values.front());
}

/// A write-back that multiplies each channel by a positive factor, and the range of its results.
struct Rescaling {
  OrderedJson keys = OrderedJson::object();
  Range range{};
};

Rescaling rescaling(const std::vector<double>& factors, const std::vector<Range>& ranges) {
  constexpr int kMultiplierBits = 15;
  Rescaling result;
  Integers multipliers;
  Integers shifts;
  for (std::size_t c = 0; c < factors.size(); ++c) {
    const Dyadic factor = dyadic(factors[c], kMultiplierBits - 1 - std::ilogb(factors[c]));
    multipliers.push_back(factor.multiplier);
    shifts.push_back(factor.shift);
    const auto scaled = [&](fixed::Wide x) {
      return std::clamp(std::ldexp(static_cast<double>(x * factor.multiplier), -factor.shift), -1e18, 1e18);
    };
    result.range = hull(result.range, {static_cast<fixed::Wide>(std::floor(scaled(ranges[c].min))),
                                       static_cast<fixed::Wide>(std::ceil(scaled(ranges[c].max)))});
  }
  set_unless(result.keys, "multiplier", per_channel(multipliers), 1);
  result.keys["shift"] = per_channel(shifts);
  return result;
}

/// Each channel's accumulator with the bias, for any input in the range.
std::vector<Range> sum_ranges(const Synapses& projection, const Tensor& x) {
  const std::size_t channels = projection.bias.size();
  std::vector<double> sums(channels);
  std::vector<double> magnitudes(channels);
  reduce_channels(projection.weights, sums, std::plus());
  reduce_channels(projection.weights, magnitudes,
                  [](double sum, double weight) { return sum + std::abs(weight); });
  std::vector<Range> ranges;
  ranges.reserve(channels);
  for (std::size_t c = 0; c < channels; ++c) {
    ranges.push_back(Range{1, 1} * std::llround(std::ldexp(projection.bias[c], x.frac)) +
                     hull(x.range, {}) * std::llround((sums[c] + magnitudes[c]) / 2) +
                     hull(x.range, {}) * std::llround((sums[c] - magnitudes[c]) / 2));
  }
  return ranges;
}

/// What takes x's integers to the units, each of which is in the layer's own.
std::vector<double> factors_to(const std::vector<double>& units, const Tensor& x) {
  std::vector<double> factors;
  factors.reserve(units.size());
  for (const double unit : units) factors.push_back(std::ldexp(1 / unit, -x.frac));
  return factors;
}

/// An output with an empty range gets that of the write-back's results.
Tensor write_projection(OpWriter& ops, const Branch& branch, const Tensor& x,
                        const std::vector<double>& units, Tensor output, int weight_bits) {
  const Synapses& projection = branch.projection;
  const std::size_t channels = units.size();
  const bool matmul = ops.has_flat_vectors() && is_dense(projection, x.extent);
  const traces::Shape shape = matmul ? traces::Shape{x.extent.count(), channels}
                                     : traces::Shape{projection.window.size[0], projection.window.size[1],
                                                     x.extent.channels / projection.groups, channels};
  std::vector<std::string> inputs{
      x.name, ops.constant({.name = branch.name + ".weight", .shape = shape, .format = {weight_bits}},
                           std::vector<fixed::Value>(projection.weights.begin(), projection.weights.end()))};
  Integers bias;
  for (const float value : projection.bias) bias.push_back(std::llround(std::ldexp(value, x.frac)));
  if (bias != Integers(channels)) inputs.push_back(ops.channel_constant(branch.name + ".bias", bias, x));

  Rescaling writeback = rescaling(factors_to(units, x), sum_ranges(projection, x));
  if (writeback.keys["shift"] == x.frac - output.frac) writeback.keys.erase("shift");
  OrderedJson keys = matmul ? OrderedJson::object() : window_keys(projection.window);
  if (matmul && x.extent.positions() > 1) keys["flatten"] = true;
  set_unless(keys, "groups", projection.groups, 1);
  keys.update(writeback.keys);
  if (output.range.min == output.range.max) output.range = writeback.range;
  return ops.emit(matmul ? "matmul" : "conv", inputs, std::move(output), keys);
}

/// The current of a layer with no branches.
Tensor in_units(OpWriter& ops, const std::string& name, const Tensor& x, const std::vector<double>& units) {
  const std::vector<double> factors = factors_to(units, x);
  if (factors == std::vector(factors.size(), 1.0)) return x;
  const Rescaling writeback = rescaling(factors, std::vector(factors.size(), x.range));
  return ops.emit("rescale", {x.name}, {ops.unique(name + ".current"), x.extent, writeback.range, 0, units},
                  writeback.keys);
}

/// Neurons that run once are a comparison, and have no states.
Tensor write_comparison(OpWriter& ops, const std::string& name, const Stage& stage, const Tensor& x,
                        const std::vector<double>& units) {
  const Neurons& neurons = stage.neurons;
  Integers bias;
  for (std::size_t c = 0; c < units.size(); ++c) {
    bias.push_back((neurons.fire == Fire::ge ? 1 : 0) -
                   whole_threshold((neurons.threshold[c] - stage.offset[c]) / units[c], neurons.fire));
  }
  return ops.emit("rescale", {x.name, ops.channel_constant(name + ".threshold", bias, x)},
                  {name, x.extent, {0, 1}}, {{"shift", 0}, {"min", 0}, {"max", 1}});
}

Tensor write_stage(OpWriter& ops, const std::string& name, const Stage& stage, Tensor x,
                   const std::vector<double>& units) {
  const Neurons& neurons = stage.neurons;
  Integers offsets;
  Integers thresholds;
  Integers bits;
  Integers shifts;
  Integers leak_multipliers;
  Integers leak_shifts;
  Range states;
  for (std::size_t c = 0; c < units.size(); ++c) {
    const StateFormat format = stage.formats[c];
    offsets.push_back(std::llround(stage.offset[c] / units[c]));
    if (neurons.spikes())
      thresholds.push_back(whole_threshold(neurons.threshold[c] / units[c], neurons.fire));
    bits.push_back(format.bits);
    shifts.push_back(stage.has_memory() ? std::clamp(std::ilogb(format.step / units[c]), 0, kMaxStateShift)
                                        : 0);
    const Dyadic leak = leak_factor(neurons.leak[c], format.bits);
    leak_multipliers.push_back(leak.multiplier);
    leak_shifts.push_back(leak.shift);
    states = hull(states, stage.value_format(format.bits).range() * (fixed::Wide{1} << shifts.back()));
  }
  if (offsets != Integers(units.size())) {
    const Tensor offset{ops.channel_constant(stage.name + ".offset", offsets, x), x.extent,
                        traces::range_of(offsets)};
    x = ops.add(ops.unique(stage.name + ".current"), x, offset);
  }

  OrderedJson keys = OrderedJson::object();
  if (neurons.spikes()) {
    keys["threshold"] = per_channel(thresholds);
    keys["fire"] = neurons.fire == Fire::gt ? "gt" : "ge";
    keys["reset"] = kResetNames[static_cast<int>(neurons.reset)];
  }
  keys["state_bits"] = per_channel(bits);
  set_unless(keys, "state_shift", per_channel(shifts), 0);
  set_unless(keys, "leak_multiplier", per_channel(leak_multipliers), 1);
  set_unless(keys, "leak_shift", per_channel(leak_shifts), 0);
  if (stage.rounding() == fixed::Rounding::toward_zero) keys["round"] = "toward_zero";
  if (neurons.spikes()) return ops.emit("lif", {x.name}, {name, x.extent, {0, 1}}, keys);
  return ops.emit("li", {x.name}, {name, x.extent, x.range + states, x.frac, x.scale}, keys);
}

/// For each channel, what 1 in the layer's current is worth.
std::vector<double> current_units(const Layer& layer, const std::vector<Tensor>& inputs) {
  const auto magnitude = [](Range range, const Tensor& x) {
    return std::ldexp(static_cast<double>(std::max(-range.min, range.max)), -x.frac);
  };
  std::vector largest(layer.scale.size(), layer.branches.empty() ? magnitude(inputs[0].range, inputs[0]) : 0);
  for (std::size_t i = 0; i < layer.branches.size(); ++i) {
    double repeats = 1;
    for (const Window& window : layer.branches[i].pools) repeats *= static_cast<double>(window.taps());
    const std::vector<Range> ranges = sum_ranges(layer.branches[i].projection, inputs[i]);
    for (std::size_t c = 0; c < ranges.size(); ++c) largest[c] += repeats * magnitude(ranges[c], inputs[i]);
  }
  const int frac = std::max(std::ranges::max(inputs, {}, &Tensor::frac).frac, -kMaxStateShift);
  std::vector<double> units;
  units.reserve(largest.size());
  for (std::size_t c = 0; c < largest.size(); ++c) units.push_back(current_unit(layer, c, frac, largest[c]));
  return units;
}

}  // namespace

bool is_dense(const Synapses& projection, Extent input) {
  return projection.groups == 1 && projection.window == Window::covering(input);
}

Tensor write_layer(OpWriter& ops, const std::string& name, const FoldedNetwork::Node& node,
                   const LayerInputs& inputs, int weight_bits) {
  const Layer& layer = *node.layer();
  const std::vector<double> units = current_units(layer, inputs.tensors);
  std::vector<double> scale = layer.scale;
  std::ranges::transform(scale, units, scale.begin(), std::multiplies());

  std::size_t ops_left = layer.stages.size() + std::max<std::size_t>(2 * layer.branches.size(), 1) - 1;
  for (const Branch& branch : layer.branches) ops_left += branch.pools.size();
  const auto next_name = [&](const std::string& wanted) {
    return --ops_left == 0 ? name : ops.unique(wanted);
  };

  std::optional<Tensor> x;
  for (const std::size_t i : inputs.order) {
    inputs.write(i);
    const Tensor& input = inputs.tensors[i];
    if (layer.branches.empty()) {
      x = in_units(ops, name, input, units);
      continue;
    }
    const Branch& branch = layer.branches[i];
    Tensor term = write_projection(
        ops, branch, input, units,
        {next_name(branch.name), branch.projection.window.slide(input.extent, units.size()), {}, 0, scale},
        weight_bits);
    for (const Window& window : branch.pools) {
      term = ops.pool("sum_pool", term, window,
                      {next_name(branch.name + ".pool"), window.slide(term.extent, units.size()),
                       term.range * window.taps(), 0, scale});
    }
    x = x ? ops.add(next_name(node.name + ".sum"), *x, term) : term;
  }
  for (const Stage& stage : layer.stages) {
    const std::string own = next_name(stage.name);
    x = node.last_step_only ? write_comparison(ops, own, stage, *x, units)
                            : write_stage(ops, own, stage, *x, units);
  }
  return *x;
}

Tensor write_narrowing(OpWriter& ops, const Tensor& wide, const Tensor& narrow) {
  std::vector<double> factors = wide.scale.empty() ? std::vector{1.0} : wide.scale;
  for (double& factor : factors) factor = std::ldexp(factor, narrow.frac - wide.frac);
  return ops.emit("rescale", {wide.name}, narrow,
                  rescaling(factors, std::vector(factors.size(), wide.range)).keys);
}

Tensor write_narrow_projection(OpWriter& ops, const Layer& layer, const Tensor& x, const Tensor& narrow,
                               int weight_bits) {
  std::vector<double> units = layer.scale;
  for (double& unit : units) unit = std::ldexp(1 / unit, -narrow.frac);
  return write_projection(ops, layer.branches.front(), x, units, narrow, weight_bits);
}

}  // namespace fxsim::workloads::spiking
