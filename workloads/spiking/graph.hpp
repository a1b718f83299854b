/// A trained spiking network in real numbers and discrete time, as an importer or a model builds it.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "fixed/neuron.hpp"
#include "workloads/spiking/geometry.hpp"

namespace fxsim::workloads::spiking {

using NodeId = std::size_t;

struct Input {};
/// The sum of any number of inputs of one extent.
struct Sum {};
/// Its input one step late, and 0 at the first step.
struct Delay {};
struct SumPool {
  Window window;
};
struct MaxPool {
  Window window;
};
/// The sum of two tensors that are each stored, as a residual stream is. A Sum would merge their projections.
struct Add {
  /// Integer bits beyond the activations' width.
  int guard_bits = 0;
};
/// The Lyapunov projection at each step: z, scaled down until its mean square is at most h's and v_max.
struct Project {
  double v_max = 0;
};
/// Spikes times spikes. The second has the first's extent, or one position that serves for all.
struct Product {};
/// Q (K' V) for each head, of the spikes Q, K and V. Positions are tokens, and the heads lie side by side.
struct Attention {
  std::size_t heads = 1;
};
/// The same elements under the node's extent.
struct Reshape {};
/// To twice the height and width. Bilinear is PyTorch's with align_corners off.
struct Upsample {
  bool bilinear = false;
};

/// gain * x + offset, each per channel.
struct Affine {
  std::vector<double> gain;
  std::vector<double> offset;
};

/// A convolution, or with Window::covering a dense layer.
struct Synapses {
  Window window{};
  std::size_t groups = 1;
  /// [taps, input channels / groups, output channels]
  std::vector<float> weights{};
  /// One for each output channel.
  std::vector<float> bias{};
};

using fixed::Reset;
inline constexpr std::array kResetNames{"zero", "subtract", "subtract_snntorch", "subtract_delayed",
                                        "zero_delayed"};
enum class Fire { gt, ge };

/// u = state + input; fire and reset; state = leak * u. Parameters are per channel.
struct Neurons {
  std::vector<double> leak{};
  /// Empty for an integrator, whose output is u.
  std::vector<double> threshold{};
  Reset reset = Reset::zero;
  Fire fire = Fire::gt;

  [[nodiscard]] bool spikes() const { return !threshold.empty(); }
  [[nodiscard]] bool subtracts() const {
    return spikes() && reset != Reset::zero && reset != Reset::zero_delayed;
  }
  /// Whether the reset needs one of the state's bits, to remember the last step by.
  [[nodiscard]] bool has_flag() const { return spikes() && flag_bits(reset) != 0; }
};

struct Graph {
  struct Node {
    std::string name;
    /// Of its output.
    Extent extent;
    std::variant<Input, Sum, Delay, SumPool, MaxPool, Add, Project, Product, Attention, Reshape, Upsample,
                 Affine, Synapses, Neurons>
        op;
    std::vector<NodeId> inputs{};
    /// It runs only at a sample's last step, as must all that reads it. Neurons must then spike, with no
    /// leak.
    bool last_step_only = false;
  };

  /// Where it came from, for messages.
  std::string source{};
  /// Node 0 is the one Input. The rest are in any order, and may form cycles.
  std::vector<Node> nodes{};
  /// The first gives the class.
  std::vector<NodeId> outputs{};
  /// The first output gives a class for each of its positions.
  bool segments = false;

  NodeId add(Node node) {
    nodes.push_back(std::move(node));
    return nodes.size() - 1;
  }
};

}  // namespace fxsim::workloads::spiking
