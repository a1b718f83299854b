#include "workloads/spiking/folding.hpp"

#include <cmath>
#include <optional>

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/spiking/schedule.hpp"

namespace fxsim::workloads::spiking {
namespace {

/// A graph node's output, as gain * x + offset. x is a node of the network, or a layer that is still open:
/// one that nothing else reads, so that gains can still be folded into it and stages added to it.
struct Value {
  std::string name;
  Extent extent;
  std::vector<double> gain;
  std::vector<double> offset;
  NodeId node = 0;
  std::optional<FoldedNetwork::Node> open{};
  bool last_step_only = false;

  [[nodiscard]] bool has_gain() const {
    return std::ranges::any_of(gain, [](double x) { return x != 1; });
  }
  [[nodiscard]] bool has_offset() const {
    return std::ranges::any_of(offset, [](double x) { return x != 0; });
  }
  [[nodiscard]] bool has_stages() const { return open && !open->layer()->stages.empty(); }
};

Value plain(const std::string& name, Extent extent) {
  return {name, extent, std::vector(extent.channels, 1.0), std::vector(extent.channels, 0.0)};
}

Value open_layer(const std::string& name, Extent extent, Synapses projection, NodeId source) {
  Value value = plain(name, extent);
  value.open = {name, extent, Layer{{{name, std::move(projection)}}, {}, value.gain}, {source}};
  return value;
}

class Folder {
 public:
  explicit Folder(const Graph& graph)
      : graph_(graph), values_(graph.nodes.size()), feeds_last_step_(graph.nodes.size()) {}

  FoldedNetwork run(double input_gain) {
    const std::vector<NodeId> order = schedule(graph_);
    std::vector<int> readers(graph_.nodes.size());
    for (const NodeId id : order) {
      for (const NodeId input : graph_.nodes[id].inputs) {
        ++readers[input];
        if (graph_.nodes[id].last_step_only && !graph_.nodes[input].last_step_only)
          feeds_last_step_[input] = true;
      }
    }
    for (const NodeId id : graph_.outputs) ++readers[id];

    for (const NodeId id : order) {
      const Graph::Node& node = graph_.nodes[id];
      id_ = id;
      const NodeId placed_before = network_.nodes.size();
      Value value = std::visit([&](const auto& op) { return this->visit(node, op); }, node.op);
      value.last_step_only = node.last_step_only;
      if (!value.open && value.node >= placed_before)
        network_.nodes[value.node].last_step_only = node.last_step_only;
      if (id == 0) value.gain.assign(node.extent.channels, input_gain);
      // A Sum of one input is only a name for it.
      if (node.inputs.size() > 1 || !std::holds_alternative<Sum>(node.op)) value.name = node.name;
      values_[id] = readers[id] > 1 || feeds_last_step_[id] ? closed(std::move(value)) : std::move(value);
      // Open layers hold weights, which are not needed twice.
      for (const NodeId input : node.inputs) {
        if (readers[input] == 1 && values_[input]) values_[input]->open.reset();
      }
    }
    for (const auto& [delay, source] : feedback_) {
      const NodeId input = exact(*values_[source]);
      network_.nodes[delay].inputs = {input};
    }
    for (const NodeId id : graph_.outputs) {
      // A trace's output is written by an op.
      const Value& value = *values_[id];
      const NodeId output = !value.open && value.node == 0 ? closed(opened(value)).node : exact(value);
      if (std::ranges::count(network_.outputs, output) == 0) network_.outputs.push_back(output);
    }
    network_.source = graph_.source;
    const Extent scores = graph_.nodes[graph_.outputs.front()].extent;
    network_.classes = graph_.segments ? scores.channels : scores.count();
    for (const NodeId id : network_.layers()) check_weights(network_.layer(id));
    return std::move(network_);
  }

 private:
  /// Calibration squares them in float.
  void check_weights(const Layer& layer) const {
    constexpr float kLargest = 1e12F;
    for (const Branch& branch : layer.branches) {
      for (const auto* values : {&branch.projection.weights, &branch.projection.bias}) {
        const auto bad = std::ranges::find_if_not(*values, [](float x) { return std::abs(x) <= kLargest; });
        if (bad == values->end()) continue;
        fail("{}: node {}: with the gains beside it, a weight or bias is {:g}; the limit is {:g}",
             graph_.source, quote(branch.name), *bad, kLargest);
      }
    }
  }

  [[nodiscard]] const Value& input(const Graph::Node& node) const { return *values_[node.inputs.front()]; }

  /// Adds a node to the network, as the x of `value`.
  Value placed(Value value, FoldedNetwork::Node node) {
    value.extent = node.extent;
    value.node = network_.nodes.size();
    network_.nodes.push_back(std::move(node));
    return value;
  }

  /// The same value as an open layer with no gain. An offset is left only after a stage or a padded pool.
  static Value opened(Value value) {
    if (!value.open) {
      const std::size_t channels = value.extent.channels;
      Synapses identity{{}, channels, std::vector(channels, 1.0F), std::vector(channels, 0.0F)};
      value.open = open_layer(value.name + ".gain", value.extent, std::move(identity), value.node).open;
    }
    Layer& layer = *value.open->layer();
    multiply(layer, value.gain);
    std::ranges::fill(value.gain, 1);
    if (!layer.stages.empty()) return value;
    Branch& first = layer.branches.front();
    double repeats = 1;
    for (const Window& pool : first.pools) repeats *= static_cast<double>(pool.taps());
    if (std::ranges::any_of(first.pools, &Window::is_padded)) return value;
    for (std::size_t c = 0; c < value.offset.size(); ++c)
      first.projection.bias[c] += value.offset[c] / repeats;
    std::ranges::fill(value.offset, 0);
    return value;
  }

  /// The same value with x in the network.
  Value closed(Value value) {
    if (!value.open) return value;
    value = opened(std::move(value));
    FoldedNetwork::Node node = std::move(*value.open);
    value.open.reset();
    node.name = value.name;
    node.last_step_only = value.last_step_only;
    return placed(std::move(value), std::move(node));
  }

  /// The same value as an open layer with no stages, gain or offset.
  Value current(Value value) {
    value = opened(std::move(value));
    return value.has_stages() || value.has_offset() ? opened(closed(std::move(value))) : value;
  }

  /// The same value with x in the network and no offset.
  Value without_offset(Value value) {
    value = closed(std::move(value));
    return value.has_offset() ? closed(opened(std::move(value))) : value;
  }

  /// A node whose output is the value itself.
  NodeId exact(Value value) {
    value = closed(std::move(value));
    return value.has_gain() || value.has_offset() ? closed(opened(std::move(value))).node : value.node;
  }

  [[nodiscard]] bool counts_spikes(NodeId id) const {
    const FoldedNetwork::Node& node = network_.nodes[id];
    if (node.layer() != nullptr) return node.layer()->spikes();
    return !node.is_narrowed() && !node.inputs.empty() && counts_spikes(node.inputs.front());
  }

  Value visit(const Graph::Node& node, const Input& op) {
    return placed(plain(node.name, node.extent), {node.name, node.extent, op});
  }

  Value visit(const Graph::Node& node, const Affine& op) {
    Value value = input(node);
    for (std::size_t c = 0; c < node.extent.channels; ++c) {
      value.gain[c] *= op.gain[c];
      value.offset[c] = value.offset[c] * op.gain[c] + op.offset[c];
    }
    return value;
  }

  Value visit(const Graph::Node& node, Synapses op) {
    // Padding is zeros, not offsets, so then an offset is no bias.
    const Value x = op.window.is_padded() ? without_offset(input(node)) : closed(input(node));
    const std::size_t outputs = node.extent.channels;
    const std::size_t group_inputs = x.extent.channels / op.groups;
    for (std::size_t i = 0; i < op.weights.size(); ++i) {
      const std::size_t out = i % outputs;
      const std::size_t in = out / (outputs / op.groups) * group_inputs + i / outputs % group_inputs;
      op.bias[out] += op.weights[i] * x.offset[in];
      op.weights[i] *= x.gain[in];
    }
    return open_layer(node.name, node.extent, std::move(op), x.node);
  }

  Value visit(const Graph::Node& node, const SumPool& op) {
    if (input(node).open && !input(node).has_stages()) {
      Value value = current(input(node));
      for (Branch& branch : value.open->layer()->branches) branch.pools.push_back(op.window);
      value.extent = value.open->extent = node.extent;
      return value;
    }
    Value x = op.window.is_padded() ? without_offset(input(node)) : closed(input(node));
    for (double& offset : x.offset) offset *= static_cast<double>(op.window.taps());
    return placed(x, {node.name, node.extent, op, {x.node}});
  }

  Value visit(const Graph::Node& node, const Delay& op) {
    if (!values_[node.inputs.front()]) {
      feedback_.emplace_back(network_.nodes.size(), node.inputs.front());
      return placed(plain(node.name, node.extent), {node.name, node.extent, op});
    }
    const Value x = without_offset(input(node));
    return placed(x, {node.name, node.extent, op, {x.node}});
  }

  Value visit(const Graph::Node& node, const Sum& op) {
    if (node.inputs.size() == 1) return input(node);
    const bool only_spikes = std::ranges::all_of(node.inputs, [&](NodeId id) {
      const Value& x = *values_[id];
      return !x.open && !x.has_offset() && x.gain == input(node).gain && counts_spikes(x.node);
    });
    if (only_spikes) {
      std::vector<NodeId> terms;
      for (const NodeId id : node.inputs) terms.push_back(values_[id]->node);
      return placed(input(node), {node.name, node.extent, op, std::move(terms)});
    }
    Value sum = current(input(node));
    for (std::size_t i = 1; i < node.inputs.size(); ++i) {
      FoldedNetwork::Node term = std::move(*current(*values_[node.inputs[i]]).open);
      std::ranges::move(term.layer()->branches, std::back_inserter(sum.open->layer()->branches));
      std::ranges::copy(term.inputs, std::back_inserter(sum.open->inputs));
    }
    return sum;
  }

  /// The rest have no weights, and need their inputs as they are.
  Value visit(const Graph::Node& node, const auto& op) {
    std::vector<NodeId> inputs;
    inputs.reserve(node.inputs.size());
    for (const NodeId id : node.inputs) inputs.push_back(exact(*values_[id]));
    return placed(plain(node.name, node.extent), {node.name, node.extent, op, std::move(inputs)});
  }

  /// Neurons need no weights for a stored value if their thresholds can take its gain. One that is subtracted
  /// could not: it must be a whole number of the current's steps.
  Value direct(const Graph::Node& node, Neurons op) {
    Value value = plain(node.name, node.extent);
    for (std::size_t c = 0; c < op.threshold.size(); ++c) op.threshold[c] /= input(node).gain[c];
    Layer layer{{}, {{node.name, std::move(op), value.offset}}, value.gain};
    return placed(std::move(value), {node.name, node.extent, std::move(layer), {input(node).node}});
  }

  Value visit(const Graph::Node& node, const Neurons& op) {
    // An integrator stays open if it can, so that the neurons after it join its layer.
    if (const Value& x = input(node);
        !x.open && !x.has_offset() && !op.subtracts() &&
        (op.spikes() ? std::ranges::min(x.gain) > 0 : !x.has_gain() && feeds_last_step_[id_])) {
      return direct(node, op);
    }
    Value value = opened(input(node));
    value.open->layer()->stages.push_back({node.name, op, value.offset});
    std::ranges::fill(value.offset, 0);
    value.name = node.name;
    return op.spikes() ? closed(std::move(value)) : value;
  }

  const Graph& graph_;
  std::vector<std::optional<Value>> values_;
  /// Nodes that run at every step, and have a reader that runs only at the last.
  std::vector<bool> feeds_last_step_;
  /// The node at hand.
  NodeId id_ = 0;
  /// Delays of the network, and the graph's nodes that they read, which come later.
  std::vector<std::pair<NodeId, NodeId>> feedback_;
  FoldedNetwork network_;
};

}  // namespace

FoldedNetwork fold(const Graph& graph, double input_gain) { return Folder(graph).run(input_gain); }

}  // namespace fxsim::workloads::spiking
