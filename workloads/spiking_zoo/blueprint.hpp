/// A spiking network of the zoo with no weights yet. Nodes have the names of their authors' PyTorch modules,
/// and parameters their names and layouts. Training interprets it, and export fills it in.
#pragma once

#include <set>

#include "workloads/network.hpp"
#include "workloads/spiking/graph.hpp"

namespace fxsim::workloads::spiking {

/// What a model takes and gives, and the ways in which it may vary.
struct Task {
  Extent input{};
  std::size_t classes = 0;
  std::size_t steps = 0;
  /// A Meta-SpikeFormer that was distilled has a second head.
  bool distilled = false;
  /// What a Meta-SpikeFormer's first head reads: the pooled stream, as in its authors' code, or neurons on
  /// that, as in many copies of it.
  enum class Head { stream, spikes } head = Head::stream;
  /// Each sum of a residual stream is projected, before its write-back.
  bool projected = false;
};

struct Blueprint {
  /// PyTorch's, for a batch norm.
  static constexpr double kEpsilon = 1e-5;

  /// The name of the statistic that caps every projection.
  static constexpr const char* kVMax = "v_max";

  struct Parameter {
    /// Statistics are a batch norm's running ones, and Vmax. An unused parameter is only counted and stored.
    enum class Role { learned, statistic, unused };

    std::string name;
    Shape shape;
    /// Of its seeded values, which are normal.
    double mean = 0;
    double deviation = 0;
    Role role = Role::learned;
  };

  /// Its Synapses have no weights, and an Affine with no gain is a batch norm. Each node's inputs come before
  /// it.
  Graph graph;
  std::vector<Parameter> parameters{};
  /// Convolutions whose padding is what the batch norm before them makes of zero.
  std::set<NodeId> padded_by_norm{};
  /// The layer that has a row of weights for each class.
  std::string classifier{};
  std::size_t steps = 0;

  [[nodiscard]] bool has(const std::string& parameter) const;
  /// As PyTorch counts them.
  [[nodiscard]] std::int64_t parameter_count() const;
  /// `weights` must hold every parameter.
  [[nodiscard]] Graph with(const Weights& weights) const;
};

struct Convolution {
  std::size_t channels = 0;
  /// Odd, and padded by half.
  std::size_t size = 1;
  std::size_t stride = 1;
  bool bias = false;
  bool depthwise = false;
  /// Its weights' axes in PyTorch: 4 for Conv2d, 3 for Conv1d, 2 for Linear.
  std::size_t rank = 4;
  /// Seeded weights give a dense input of unit variance this deviation.
  double gain = 1;
};

/// The parts that every family is built from. Each method adds nodes and returns the last.
class Builder {
 public:
  /// Seeded batch norms give their outputs these deviations, at which a tenth to a fifth of the neurons fire.
  static constexpr double kLifDrive = 1.6;
  static constexpr double kBranchDrive = 0.5;

  explicit Builder(const Task& task);

  [[nodiscard]] Extent extent(NodeId x) const { return plan_.graph.nodes[x].extent; }
  [[nodiscard]] std::size_t channels(NodeId x) const { return extent(x).channels; }
  NodeId add(Graph::Node node);
  void declare(Blueprint::Parameter parameter) { plan_.parameters.push_back(std::move(parameter)); }

  NodeId conv(const std::string& name, NodeId x, const Convolution& conv);
  /// x must be a batch norm, and the convolution depthwise.
  NodeId conv_padded_by_norm(const std::string& name, NodeId x, const Convolution& conv);
  NodeId norm(const std::string& name, NodeId x, double drive = kLifDrive);
  NodeId scaled(const std::string& name, NodeId x, double gain);
  /// SpikingJelly's IFNode.
  NodeId integrate_and_fire(const std::string& name, NodeId x);
  /// SpikingJelly's LIFNode with tau = 2.
  NodeId lif(const std::string& name, NodeId x, double threshold = 1);
  /// The sum of a stream and a branch, projected if the task is and they run at every step.
  NodeId residual(const std::string& name, NodeId stream, NodeId branch);
  /// 3 x 3, and padded.
  NodeId max_pool(const std::string& name, NodeId x, std::size_t stride);
  NodeId sum_of_positions(const std::string& name, NodeId x);
  NodeId mean_of_positions(const std::string& name, NodeId x);
  /// What reads it runs once, at the last step.
  NodeId mean_of_steps(const std::string& name, NodeId x);
  NodeId upsample(const std::string& name, NodeId x, bool bilinear);
  NodeId classifier(const std::string& name, NodeId x, std::size_t classes, std::size_t rank = 2);

  [[nodiscard]] Blueprint finish(NodeId output) &&;

 private:
  Blueprint plan_;
  bool projected_;
};

}  // namespace fxsim::workloads::spiking
