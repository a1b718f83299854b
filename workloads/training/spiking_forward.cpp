#include "workloads/training/spiking_forward.hpp"

#include <stdexcept>

#include "workloads/spiking/gradients.hpp"
#include "workloads/training/forward.hpp"

namespace fxsim::workloads {
namespace {

using namespace spiking;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// Tensors are [steps, samples, height, width, channels]. One that is the same at every step has a single
/// one.
constexpr std::int64_t kRank = 5;

/// The neurons and their surrogate gradient are calibration's own.
struct Spikes : torch::autograd::Function<Spikes> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& current, const Neurons* neurons,
                            std::int64_t steps) {
    const at::Tensor x = current.contiguous();
    std::vector<std::int64_t> shape = x.sizes().vec();
    shape[0] = steps;
    const at::Tensor potentials = at::empty(shape);
    at::Tensor spikes = at::empty(shape);
    const std::int64_t count = x[0].numel();
    Population population({"", *neurons, std::vector<double>(neurons->leak.size())}, count);
    for (std::int64_t time = 0; time < steps; ++time) {
      population.step(x.data_ptr<float>() + time % x.size(0) * count,
                      potentials.data_ptr<float>() + time * count, spikes.data_ptr<float>() + time * count);
    }
    context->save_for_backward({potentials, spikes});
    context->saved_data["leak"] = neurons->leak;
    context->saved_data["threshold"] = neurons->threshold;
    context->saved_data["repeats"] = x.size(0) != steps;
    return spikes;
  }

  static variable_list backward(AutogradContext* context, const variable_list& of_spikes) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor gradient = of_spikes[0].clone(at::MemoryFormat::Contiguous);
    const auto count = static_cast<std::size_t>(gradient[0].numel());
    StageGradient stage(
        {context->saved_data["leak"].toDoubleVector(), context->saved_data["threshold"].toDoubleVector()},
        count);
    for (std::size_t time = gradient.size(0); time-- > 0;) {
      stage.step({gradient.data_ptr<float>() + time * count, count},
                 saved[0].data_ptr<float>() + time * count, saved[1].data_ptr<float>() + time * count, {});
    }
    return {context->saved_data["repeats"].toBool() ? gradient.sum(0, /*keepdim=*/true) : gradient, {}, {}};
  }
};

std::array<std::int64_t, 2> sizes(Window::Pair pair) {
  return {static_cast<std::int64_t>(pair[0]), static_cast<std::int64_t>(pair[1])};
}

/// Calls one of libtorch's functions of images, which take channels first but can keep them last in memory.
at::Tensor on_images(const at::Tensor& x, auto function) {
  const at::Tensor y = function(x.flatten(0, 1).permute({0, 3, 1, 2})).permute({0, 2, 3, 1});
  return y.contiguous().unflatten(0, {x.size(0), x.size(1)});
}

class Interpreter {
 public:
  explicit Interpreter(const SpikingForward& forward)
      : forward_(forward), nodes_(forward.blueprint.graph.nodes), values_(nodes_.size()) {}

  at::Tensor run(const at::Tensor& input) {
    std::vector<NodeId> last_readers(nodes_.size());
    for (NodeId id = 0; id < nodes_.size(); ++id) {
      for (const NodeId source : nodes_[id].inputs) last_readers[source] = id;
    }
    values_[0] = input;
    for (id_ = 1; id_ < nodes_.size(); ++id_) {
      values_[id_] = std::visit([this](const auto& op) { return this->compute(op); }, nodes_[id_].op);
      for (const NodeId source : nodes_[id_].inputs) {
        if (last_readers[source] == id_) values_[source].reset();
      }
    }
    return values_[forward_.blueprint.graph.outputs.front()].mean(0);
  }

 private:
  [[nodiscard]] const at::Tensor& x(std::size_t i = 0) const { return values_[nodes_[id_].inputs[i]]; }
  /// Undefined if the node has none.
  [[nodiscard]] at::Tensor parameter(NodeId id, const char* part) const {
    const auto found = forward_.parameters.find(nodes_[id].name + part);
    return found == forward_.parameters.end() ? at::Tensor() : found->second;
  }

  at::Tensor compute(const Synapses& op) {
    const at::Tensor weight = parameter(id_, ".weight");
    at::Tensor bias = parameter(id_, ".bias");
    if (op.window == Window{} && op.groups == 1) return at::linear(x(), weight.flatten(1), bias);
    at::Tensor input = x();
    if (forward_.blueprint.padded_by_norm.contains(id_)) {
      const auto of = [this](const char* part) { return parameter(nodes_[id_].inputs[0], part).detach(); };
      const at::Tensor padding = of(".bias") - of(".running_mean") * of(".weight") *
                                                   (of(".running_var") + Blueprint::kEpsilon).rsqrt();
      input = input - padding;
      bias = weight.flatten(1).sum(1) * padding;
    }
    return on_images(input, [&](const at::Tensor& images) {
      return at::conv2d(images, weight, bias, sizes(op.window.stride), sizes(op.window.padding_before), 1,
                        static_cast<std::int64_t>(op.groups));
    });
  }

  at::Tensor compute(const Affine& op) {
    if (!op.gain.empty()) return x() * op.gain.front();
    at::Tensor mean = parameter(id_, ".running_mean");
    at::Tensor variance = parameter(id_, ".running_var");
    const at::Tensor rows = x().flatten(0, kRank - 2);
    if (forward_.trains) {
      mean = at::zeros_like(mean);
      variance = at::zeros_like(variance);
    }
    if (forward_.statistics != nullptr) {
      (*forward_.statistics)[nodes_[id_].name + ".running_mean"] = mean;
      (*forward_.statistics)[nodes_[id_].name + ".running_var"] = variance;
    }
    return at::batch_norm(rows, parameter(id_, ".weight"), parameter(id_, ".bias"), mean, variance,
                          forward_.trains, /*momentum=*/1, Blueprint::kEpsilon, /*cudnn_enabled=*/false)
        .view_as(x());
  }

  /// An integrator is read only at the last step.
  at::Tensor compute(const Neurons& op) {
    const auto steps = static_cast<std::int64_t>(nodes_[id_].last_step_only ? 1 : forward_.data.steps);
    return op.spikes() ? Spikes::apply(x(), &op, steps) : x().mean(0, /*keepdim=*/true) * steps;
  }

  at::Tensor compute(const MaxPool& op) {
    return on_images(x(), [&](const at::Tensor& images) {
      return at::max_pool2d(images, sizes(op.window.size), sizes(op.window.stride),
                            sizes(op.window.padding_before));
    });
  }

  at::Tensor compute(Upsample op) {
    const auto size = sizes({nodes_[id_].extent.height, nodes_[id_].extent.width});
    return on_images(x(), [&](const at::Tensor& images) {
      return op.bilinear ? at::upsample_bilinear2d(images, size, /*align_corners=*/false)
                         : at::upsample_nearest2d(images, size);
    });
  }

  at::Tensor compute(Attention op) {
    const auto by_head = [&](std::size_t i) {
      return x(i).flatten(2, 3).unflatten(3, {static_cast<std::int64_t>(op.heads), -1}).transpose(2, 3);
    };
    return by_head(0).matmul(by_head(1).transpose(3, 4).matmul(by_head(2))).transpose(2, 3).reshape_as(x());
  }

  /// Like a batch norm's statistics, Vmax comes from the samples at hand in training.
  at::Tensor compute(Project /*op*/) {
    const at::Tensor h = x(1).expand_as(x(0)).flatten(0, 1);
    if (!v_max_.defined()) {
      v_max_ = forward_.trains ? v_max_of(energy_of(h.detach())).to(at::kFloat).view(1)
                               : forward_.parameters.at(Blueprint::kVMax);
      if (forward_.statistics != nullptr) (*forward_.statistics)[Blueprint::kVMax] = v_max_;
    }
    return project_ideally(x(0).flatten(0, 1), h, v_max_.item<double>()).view_as(x(0));
  }

  at::Tensor compute(Reshape /*op*/) {
    const auto [height, width] = sizes({nodes_[id_].extent.height, nodes_[id_].extent.width});
    return x().reshape({x().size(0), x().size(1), height, width, -1});
  }

  /// A blueprint's are all over the whole map.
  at::Tensor compute(const SumPool& /*op*/) { return x().sum(at::IntArrayRef{2, 3}, /*keepdim=*/true); }
  at::Tensor compute(Sum /*op*/) { return x(0) + x(1); }
  at::Tensor compute(Add /*op*/) { return x(0) + x(1); }
  at::Tensor compute(Product /*op*/) { return x(0) * x(1); }
  static at::Tensor compute(std::variant<Input, Delay> /*op*/) {
    throw std::logic_error("a blueprint has no such node");
  }

  const SpikingForward& forward_;
  const std::vector<Graph::Node>& nodes_;
  std::vector<at::Tensor> values_;
  NodeId id_ = 0;
  at::Tensor v_max_;
};

}  // namespace

at::Tensor SpikingForward::operator()(std::span<const std::int64_t> samples) const {
  const Extent extent = blueprint.graph.nodes.front().extent;
  const auto [height, width] = sizes({extent.height, extent.width});
  const std::size_t count = data.steps * extent.count();
  std::vector<float> frames(samples.size() * count);
  bool still = true;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const std::span sample = std::span(frames).subspan(i * count, count);
    data.read(samples[i], sample);
    still = still && std::ranges::equal(sample.subspan(extent.count()), sample.first(count - extent.count()));
  }
  at::Tensor input = view_of(frames, {std::ssize(samples), static_cast<std::int64_t>(data.steps), height,
                                      width, static_cast<std::int64_t>(extent.channels)})
                         .transpose(0, 1);
  if (still) input = input.narrow(0, 0, 1);
  return Interpreter(*this).run((input * data.gain).contiguous());
}

}  // namespace fxsim::workloads
