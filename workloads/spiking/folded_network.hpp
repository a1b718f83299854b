/// A spiking network after folding: each projection is paired with its neurons, and no scale stands between
/// them. Quantization rewrites it in place, and it can be simulated at every point on the way.
#pragma once

#include <algorithm>

#include "fixed/arithmetic.hpp"
#include "workloads/spiking/graph.hpp"

namespace fxsim::workloads::spiking {

/// One term of a layer's current. Branch i reads the node's input i.
struct Branch {
  std::string name;
  Synapses projection;
  /// Sums over the projection's output, in order.
  std::vector<Window> pools{};
};

/// How one channel's states are stored.
struct StateFormat {
  int bits = 0;
  /// What one level is worth, in the layer's units.
  double step = 1;
};

/// One state for each of a layer's elements.
struct Stage {
  std::string name;
  Neurons neurons;
  /// Added to its input, per channel, where no bias can do that.
  std::vector<double> offset;
  /// Per channel; empty while the states are real numbers.
  std::vector<StateFormat> formats{};

  /// False if nothing is left of a step at the next one, as for a bare threshold.
  [[nodiscard]] bool has_memory() const {
    return std::ranges::any_of(neurons.leak, [](double leak) { return leak != 0; }) || neurons.has_flag();
  }
  /// With a leak above one half, rounding to nearest would keep a small state for ever.
  [[nodiscard]] fixed::Rounding rounding() const {
    const bool would_stick = std::ranges::any_of(neurons.leak, [](double x) { return x > 0.5 && x < 1; });
    return would_stick ? fixed::Rounding::toward_zero : fixed::Rounding::nearest_even;
  }
  /// The format of the value in a state of `bits` bits, of which a reset's flag takes one.
  [[nodiscard]] fixed::Format value_format(int bits) const { return {neurons.has_flag() ? bits - 1 : bits}; }
};

/// The sum of the branches, through the stages in turn. Only the last stage may spike, and there may be none.
/// With no branches, the node's one input is the current, and the unit stays 1.
struct Layer {
  std::vector<Branch> branches{};
  std::vector<Stage> stages{};
  /// The layer's unit, per channel: the real value of 1 in its weights, currents, thresholds and states. It
  /// is 1 until the weights become integers, and the weight scale after.
  std::vector<double> scale{};

  [[nodiscard]] bool spikes() const { return !stages.empty() && stages.back().neurons.spikes(); }
};

struct FoldedNetwork {
  struct Node {
    std::string name;
    Extent extent;
    /// A Sum here adds only spikes, and counts of them.
    std::variant<Input, Sum, Delay, SumPool, MaxPool, Add, Project, Product, Attention, Reshape, Upsample,
                 Layer>
        op;
    std::vector<NodeId> inputs{};
    bool last_step_only = false;
    /// Other nodes read its output in steps of 2^-frac.
    int frac = 0;

    [[nodiscard]] const Layer* layer() const { return std::get_if<Layer>(&op); }
    [[nodiscard]] Layer* layer() { return std::get_if<Layer>(&op); }
    /// Whether other nodes read its output rounded to the activations' width, at a frac of its own.
    [[nodiscard]] bool is_narrowed() const {
      if (const auto* upsample = std::get_if<Upsample>(&op)) return upsample->bilinear;
      return layer() != nullptr ? !layer()->spikes()
                                : std::holds_alternative<Add>(op) || std::holds_alternative<Project>(op);
    }
    [[nodiscard]] int guard_bits() const {
      return std::holds_alternative<Add>(op) ? std::get<Add>(op).guard_bits : 0;
    }
    [[nodiscard]] std::size_t first_step(std::size_t steps) const { return last_step_only ? steps - 1 : 0; }
  };

  /// Where it came from, for messages.
  std::string source{};
  /// In the order of a step, from the Input. Only a Delay may read a later node.
  std::vector<Node> nodes{};
  std::vector<NodeId> outputs{};
  /// The first output is rows of so many scores, and each row gives a class.
  std::size_t classes = 0;
  /// The width of what nodes pass on, where that is not spikes; 0 while those are real numbers with no fracs.
  int activation_bits = 0;

  [[nodiscard]] std::vector<NodeId> layers() const {
    std::vector<NodeId> ids;
    for (NodeId id = 0; id < nodes.size(); ++id) {
      if (nodes[id].layer() != nullptr) ids.push_back(id);
    }
    return ids;
  }
  /// The node must be one.
  [[nodiscard]] const Layer& layer(NodeId id) const { return std::get<Layer>(nodes[id].op); }
  [[nodiscard]] Layer& layer(NodeId id) { return std::get<Layer>(nodes[id].op); }
};

/// Multiplies everything that is in a layer's units, thresholds too, by a factor for each channel.
inline void multiply(Layer& layer, const std::vector<double>& factors) {
  const auto apply = [&](auto& values) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= factors[i % factors.size()];
  };
  for (Branch& branch : layer.branches) {
    apply(branch.projection.weights);
    apply(branch.projection.bias);
  }
  for (Stage& stage : layer.stages) {
    apply(stage.offset);
    apply(stage.neurons.threshold);
  }
}

}  // namespace fxsim::workloads::spiking
