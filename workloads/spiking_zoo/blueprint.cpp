#include "workloads/spiking_zoo/blueprint.hpp"

#include <algorithm>
#include <cmath>

namespace fxsim::workloads::spiking {
namespace {

using Role = Blueprint::Parameter::Role;

Window centred(std::size_t size, std::size_t stride) {
  return {.size = {size, size},
          .stride = {stride, stride},
          .padding_before = {size / 2, size / 2},
          .padding_after = {size / 2, size / 2}};
}

Affine batch_norm(const std::string& name, const Weights& weights) {
  const auto of = [&](const char* part) -> const std::vector<float>& { return weights.at(name + part); };
  Affine affine;
  for (std::size_t c = 0; c < of(".weight").size(); ++c) {
    affine.gain.push_back(of(".weight")[c] / std::sqrt(of(".running_var")[c] + Blueprint::kEpsilon));
    affine.offset.push_back(of(".bias")[c] - of(".running_mean")[c] * affine.gain.back());
  }
  return affine;
}

/// From [outputs, inputs, taps].
void fill(Synapses& synapses, std::size_t outputs, const std::vector<float>& stored) {
  const std::size_t taps = synapses.window.taps();
  const std::size_t inputs = stored.size() / outputs / taps;
  synapses.weights.resize(stored.size());
  auto next = synapses.weights.begin();
  for (std::size_t tap = 0; tap < taps; ++tap) {
    for (std::size_t in = 0; in < inputs; ++in) {
      for (std::size_t out = 0; out < outputs; ++out) *next++ = stored[(out * inputs + in) * taps + tap];
    }
  }
}

}  // namespace

bool Blueprint::has(const std::string& parameter) const {
  return std::ranges::find(parameters, parameter, &Parameter::name) != parameters.end();
}

std::int64_t Blueprint::parameter_count() const {
  std::int64_t count = 0;
  for (const Parameter& parameter : parameters)
    count += parameter.role == Role::statistic ? 0 : element_count(parameter.shape);
  return count;
}

Graph Blueprint::with(const Weights& weights) const {
  Graph filled = graph;
  for (NodeId id = 0; id < filled.nodes.size(); ++id) {
    Graph::Node& node = filled.nodes[id];
    const std::size_t channels = node.extent.channels;
    if (auto* affine = std::get_if<Affine>(&node.op); affine != nullptr && affine->gain.empty())
      *affine = batch_norm(node.name, weights);
    if (auto* project = std::get_if<Project>(&node.op)) project->v_max = weights.at(kVMax).front();
    auto* synapses = std::get_if<Synapses>(&node.op);
    if (synapses == nullptr) continue;
    fill(*synapses, channels, weights.at(node.name + ".weight"));
    synapses->bias =
        has(node.name + ".bias") ? weights.at(node.name + ".bias") : std::vector<float>(channels);
    if (!padded_by_norm.contains(id)) continue;
    // Every tap then meets the offset, so it is a bias.
    std::vector<double>& offset = std::get<Affine>(filled.nodes[node.inputs[0]].op).offset;
    for (std::size_t i = 0; i < synapses->weights.size(); ++i)
      synapses->bias[i % channels] += synapses->weights[i] * offset[i % channels];
    std::ranges::fill(offset, 0);
  }
  return filled;
}

Builder::Builder(const Task& task) : projected_(task.projected) {
  plan_.steps = task.steps;
  plan_.graph.add({"input", task.input, Input{}});
  if (projected_) declare({Blueprint::kVMax, {1}, 0, 0, Role::statistic});
}

NodeId Builder::add(Graph::Node node) {
  node.last_step_only = node.last_step_only || plan_.graph.nodes[node.inputs.front()].last_step_only;
  return plan_.graph.add(std::move(node));
}

NodeId Builder::conv(const std::string& name, NodeId x, const Convolution& conv) {
  const std::size_t inputs = conv.depthwise ? 1 : channels(x);
  const Window window = centred(conv.size, conv.stride);
  const std::array sizes{conv.channels, inputs, conv.size, conv.size};
  declare({name + ".weight",
           {sizes.begin(), sizes.begin() + conv.rank},
           0,
           conv.gain / std::sqrt(inputs * window.taps())});
  if (conv.bias) declare({name + ".bias", {sizes.begin(), sizes.begin() + 1}});
  return add({name, window.slide(extent(x), conv.channels), Synapses{window, channels(x) / inputs}, {x}});
}

NodeId Builder::conv_padded_by_norm(const std::string& name, NodeId x, const Convolution& conv) {
  return *plan_.padded_by_norm.insert(this->conv(name, x, conv)).first;
}

NodeId Builder::norm(const std::string& name, NodeId x, double drive) {
  // Channels differ in their offsets, and so in their firing rates.
  constexpr double kOffsetShare = 0.4;
  const Shape shape{static_cast<std::int64_t>(channels(x))};
  declare({name + ".weight", shape, drive});
  declare({name + ".bias", shape, 0, kOffsetShare * drive});
  declare({name + ".running_mean", shape, 0, 0, Role::statistic});
  declare({name + ".running_var", shape, 1, 0, Role::statistic});
  return add({name, extent(x), Affine{}, {x}});
}

NodeId Builder::scaled(const std::string& name, NodeId x, double gain) {
  return add({name, extent(x), Affine{std::vector(channels(x), gain), std::vector(channels(x), 0.0)}, {x}});
}

NodeId Builder::integrate_and_fire(const std::string& name, NodeId x) {
  const std::vector ones(channels(x), 1.0);
  return add({name, extent(x), Neurons{ones, ones, Reset::zero, Fire::ge}, {x}});
}

NodeId Builder::lif(const std::string& name, NodeId x, double threshold) {
  // v = (v + x) / 2, so u is twice the voltage.
  const double leak = plan_.graph.nodes[x].last_step_only ? 0 : 0.5;
  return add({name,
              extent(x),
              Neurons{std::vector(channels(x), leak), std::vector(channels(x), 2 * threshold), Reset::zero,
                      Fire::ge},
              {x}});
}

NodeId Builder::residual(const std::string& name, NodeId stream, NodeId branch) {
  if (!projected_ || plan_.graph.nodes[stream].last_step_only)
    return add({name, extent(stream), Add{}, {stream, branch}});
  const NodeId sum = add({name + ".sum", extent(stream), Add{.guard_bits = 1}, {stream, branch}});
  return add({name, extent(stream), Project{}, {sum, stream}});
}

NodeId Builder::max_pool(const std::string& name, NodeId x, std::size_t stride) {
  const Window window = centred(3, stride);
  return add({name, window.slide(extent(x), channels(x)), MaxPool{window}, {x}});
}

NodeId Builder::sum_of_positions(const std::string& name, NodeId x) {
  return add({name, {1, 1, channels(x)}, SumPool{Window::covering(extent(x))}, {x}});
}

NodeId Builder::mean_of_positions(const std::string& name, NodeId x) {
  return scaled(name + ".mean", sum_of_positions(name, x), 1 / static_cast<double>(extent(x).positions()));
}

NodeId Builder::mean_of_steps(const std::string& name, NodeId x) {
  const NodeId total = add({name, extent(x), Neurons{std::vector(channels(x), 1.0)}, {x}});
  const NodeId mean = scaled(name + ".mean", total, 1 / static_cast<double>(plan_.steps));
  plan_.graph.nodes[mean].last_step_only = true;
  return mean;
}

NodeId Builder::upsample(const std::string& name, NodeId x, bool bilinear) {
  return add({name, {2 * extent(x).height, 2 * extent(x).width, channels(x)}, Upsample{bilinear}, {x}});
}

NodeId Builder::classifier(const std::string& name, NodeId x, std::size_t classes, std::size_t rank) {
  plan_.classifier = name;
  return conv(name, x, {.channels = classes, .bias = true, .rank = rank});
}

Blueprint Builder::finish(NodeId output) && {
  plan_.graph.outputs = {output};
  plan_.graph.segments = extent(output).positions() > 1;
  return std::move(plan_);
}

}  // namespace fxsim::workloads::spiking
