#include "workloads/spiking/lowering.hpp"

#include <numeric>
#include <optional>

#include "workloads/spiking/layer_lowering.hpp"

namespace fxsim::workloads::spiking {
namespace {

using fixed::Range;

/// Whether a convolution or a pool reads or writes a vector, which must then be [1, 1, C] and not [C].
bool slides_over_vectors(const FoldedNetwork& network) {
  return std::ranges::any_of(network.nodes, [&](const FoldedNetwork::Node& node) {
    const Layer* layer = node.layer();
    if (layer == nullptr ? std::holds_alternative<Sum>(node.op) || std::holds_alternative<Delay>(node.op)
                         : layer->branches.empty())
      return false;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Extent input = network.nodes[node.inputs[i]].extent;
      Extent output = node.extent;
      if (layer != nullptr) {
        const Branch& branch = layer->branches[i];
        if (is_dense(branch.projection, input) && branch.pools.empty()) continue;
        for (Extent x = branch.projection.window.slide(input, 1); const Window& pool : branch.pools) {
          if (x.positions() == 1) output = x;
          x = pool.slide(x, 1);
        }
      }
      if (input.positions() == 1 || output.positions() == 1) return true;
    }
    return false;
  });
}

class Lowering {
 public:
  Lowering(const std::string& name, const FoldedNetwork& network, int weight_bits, const Sequences& data)
      : network_(network),
        weight_bits_(weight_bits),
        trace_(name, data.count, data.steps),
        ops_(trace_, !slides_over_vectors(network)),
        results_(network.nodes.size()),
        operands_(network.nodes.size()),
        read_at_each_step_(network.nodes.size()) {
    // Nodes have the first claim to their names.
    for (const FoldedNetwork::Node& node : network.nodes) {
      names_.push_back(ops_.unique(node.name));
      for (const NodeId input : node.inputs)
        read_at_each_step_[input] = read_at_each_step_[input] || !node.last_step_only;
    }
    const Tensor input{names_[0], network.nodes[0].extent, {data.least, data.greatest}, data.frac};
    trace_.add_input(ops_.spec_of(input), [data](std::size_t sample, std::span<fixed::Value> values) {
      std::vector<float> levels(values.size());
      data.read_levels(sample, levels);
      std::ranges::copy(levels, values.begin());
    });
    results_[0] = operands_[0] = input;
    data.write_labels(trace_);
  }

  traces::TraceWriter run() && {
    // Other nodes are written when they are first read, so a cycle holds as few ops as it can.
    for (const NodeId id : network_.layers()) result(id);
    for (const NodeId id : network_.outputs) trace_.add_output(result(id).name);
    // What only a delay reads.
    for (NodeId id = 0; id < results_.size(); ++id) {
      if (std::holds_alternative<Delay>(network_.nodes[id].op)) operand(network_.nodes[id].inputs[0]);
    }
    return std::move(trace_);
  }

 private:
  /// Whether a node's result is exact, and so needs a further op before others read it.
  [[nodiscard]] bool is_wide(NodeId id) const {
    const Layer* layer = network_.nodes[id].layer();
    return layer != nullptr && !layer->spikes() &&
           (!layer->stages.empty() || layer->branches.size() > 1 || !layer->branches[0].pools.empty() ||
            std::ranges::count(network_.outputs, id) != 0);
  }

  /// How other nodes see a node's output. It is known before the node is written, as a delay needs it to be.
  Tensor operand_of(NodeId id) {
    const FoldedNetwork::Node& node = network_.nodes[id];
    if (!operands_[id]) {
      const Range range = node.is_narrowed()
                              ? fixed::Format{network_.activation_bits + node.guard_bits()}.range()
                          : node.layer() != nullptr ? Range{0, 1}
                                                    : range_from_inputs(node);
      operands_[id] = {is_wide(id) ? ops_.unique(names_[id] + ".narrow") : names_[id], node.extent, range,
                       node.frac};
    }
    return *operands_[id];
  }

  Range range_from_inputs(const FoldedNetwork::Node& node) {
    if (const auto* op = std::get_if<Attention>(&node.op))
      return Range{0, 1} * (node.extent.count() / op->heads);
    if (std::holds_alternative<Product>(node.op)) return {0, 1};
    Range range;
    for (const NodeId input : node.inputs) range = range + hull(operand_of(input).range, {});
    if (const auto* op = std::get_if<SumPool>(&node.op)) {
      const int shift = network_.nodes[node.inputs[0]].frac - node.frac;
      range = range * op->window.taps();
      range = {range.min >> shift, -(-range.max >> shift)};
    }
    return range;
  }

  /// Writes the ops that make operand_of(id), if they are still missing.
  Tensor operand(NodeId id) {
    const Tensor& wide = result(id);
    if (!is_wide(id)) return wide;
    if (!narrowed_.insert(id).second) return operand_of(id);
    ops_.set_last_step_only(!read_at_each_step_[id]);
    return write_narrowing(ops_, wide, operand_of(id));
  }

  const Tensor& result(NodeId id) {
    if (!results_[id])
      results_[id] = std::visit([&](const auto& op) { return this->write(id, op); }, network_.nodes[id].op);
    return *results_[id];
  }

  /// Writes a node's operands, so that its own ops can follow.
  std::vector<Tensor> start(NodeId id) {
    std::vector<Tensor> inputs;
    for (const NodeId input : network_.nodes[id].inputs) inputs.push_back(operand(input));
    ops_.set_last_step_only(network_.nodes[id].last_step_only);
    return inputs;
  }

  Tensor write(NodeId id, Input /*op*/) { return operand_of(id); }

  Tensor write(NodeId id, const Layer& layer) {
    const FoldedNetwork::Node& node = network_.nodes[id];
    if (node.is_narrowed() && !is_wide(id)) {
      const Tensor x = start(id)[0];
      return write_narrow_projection(ops_, layer, x, operand_of(id), weight_bits_);
    }
    LayerInputs inputs{{}, std::vector<std::size_t>(node.inputs.size()), [&](std::size_t i) {
                         operand(node.inputs[i]);
                         ops_.set_last_step_only(node.last_step_only);
                       }};
    for (const NodeId input : node.inputs) inputs.tensors.push_back(operand_of(input));
    // Feedback comes last, so that the ops before it stay outside the cycle.
    std::iota(inputs.order.begin(), inputs.order.end(), 0);
    std::stable_partition(inputs.order.begin(), inputs.order.end(),
                          [&](std::size_t i) { return !is_feedback(node.inputs[i]); });
    return write_layer(ops_, names_[id], node, inputs, weight_bits_);
  }

  Tensor write(NodeId id, const SumPool& op) {
    return ops_.pool("sum_pool", start(id)[0], op.window, operand_of(id));
  }
  Tensor write(NodeId id, const MaxPool& op) {
    return ops_.pool("max_pool", start(id)[0], op.window, operand_of(id));
  }
  Tensor write(NodeId id, Reshape /*op*/) {
    return ops_.emit("reshape", {start(id)[0].name}, operand_of(id));
  }

  Tensor write(NodeId id, Delay /*op*/) {
    const NodeId source = network_.nodes[id].inputs[0];
    return ops_.emit("delay", {(source < id ? start(id)[0] : operand_of(source)).name}, operand_of(id));
  }

  Tensor write(NodeId id, Sum /*op*/) {
    const std::vector<Tensor> terms = start(id);
    Tensor sum = terms[0];
    for (std::size_t i = 1; i < terms.size(); ++i)
      sum =
          ops_.add(i + 1 == terms.size() ? names_[id] : ops_.unique(names_[id] + ".partial"), sum, terms[i]);
    return sum;
  }

  Tensor write(NodeId id, Add /*op*/) {
    const std::vector<Tensor> x = start(id);
    return ops_.emit("add", {x[0].name, x[1].name}, operand_of(id));
  }

  Tensor write(NodeId id, Project op) {
    std::vector<Tensor> x = start(id);
    // A stream may start as spikes.
    if (x[1].frac != x[0].frac)
      x[1] = ops_.emit("rescale", {x[1].name},
                       {ops_.unique(x[1].name + ".state"), x[1].extent, x[0].range, x[0].frac});
    return ops_.emit("project", {x[0].name, x[1].name}, operand_of(id), {{"v_max", op.v_max}});
  }

  Tensor write(NodeId id, Product /*op*/) {
    const std::vector<Tensor> x = start(id);
    const Tensor b = x[1].extent == x[0].extent ? x[1] : ops_.reshape(x[1], {x[1].extent.channels});
    return ops_.emit("multiply", {x[0].name, b.name}, operand_of(id));
  }

  /// Both products run on the array. K' V comes first, since a head is narrower than there are tokens.
  Tensor write(NodeId id, Attention op) {
    const std::vector<Tensor> x = start(id);
    Tensor output = operand_of(id);
    const std::size_t tokens = output.extent.positions();
    const std::size_t width = output.extent.channels / op.heads;
    const traces::Shape rows{tokens, output.extent.channels};
    const auto part = [&](const char* suffix, Range range, traces::Shape shape) {
      return Tensor{ops_.unique(output.name + suffix), output.extent, range, 0, {}, std::move(shape)};
    };
    const Tensor keys = ops_.emit("transpose", {ops_.reshape(x[1], {tokens, op.heads, width}).name},
                                  part(".keys", {0, 1}, {op.heads, width, tokens}), {{"axes", {1, 2, 0}}});
    const Tensor pairs =
        ops_.emit("batched_matmul", {keys.name, ops_.reshape(x[2], rows).name},
                  part(".pairs", Range{0, 1} * tokens, {op.heads, width, width}), {{"heads", op.heads}});
    const Tensor flat = ops_.emit("batched_matmul", {ops_.reshape(x[0], rows).name, pairs.name},
                                  part(".rows", output.range, rows), {{"heads", op.heads}});
    return ops_.emit("reshape", {flat.name}, std::move(output));
  }

  /// Bilinear weights are those of two 2 x 2 sums in turn, over repeated positions with a repeated edge.
  Tensor write(NodeId id, Upsample op) {
    Tensor x = start(id)[0];
    const Tensor output = operand_of(id);
    if (!op.bilinear) return ops_.emit("upsample", {x.name}, output, {{"factor", 2}});
    const Window pairs{.size = {2, 2}};
    const Extent bordered{output.extent.height + 2, output.extent.width + 2, output.extent.channels};
    x = ops_.emit("upsample", {x.name}, {ops_.unique(output.name + ".repeated"), bordered, x.range, x.frac},
                  {{"factor", 2}, {"border", 1}});
    x = ops_.pool(
        "sum_pool", x, pairs,
        {ops_.unique(output.name + ".pairs"), pairs.slide(bordered, bordered.channels), x.range * 4, x.frac});
    return ops_.pool("sum_pool", x, pairs, output, {{"shift", x.frac + 4 - output.frac}});
  }

  [[nodiscard]] bool is_feedback(NodeId id) const {
    const FoldedNetwork::Node& node = network_.nodes[id];
    return node.layer() == nullptr &&
           std::ranges::any_of(node.inputs, [&](NodeId input) { return input > id || is_feedback(input); });
  }

  const FoldedNetwork& network_;
  int weight_bits_;
  traces::TraceWriter trace_;
  OpWriter ops_;
  std::vector<std::string> names_;
  std::vector<std::optional<Tensor>> results_;
  std::vector<std::optional<Tensor>> operands_;
  std::vector<bool> read_at_each_step_;
  std::set<NodeId> narrowed_;
};

}  // namespace

traces::TraceWriter lower(const std::string& name, const FoldedNetwork& network, int weight_bits,
                          const Sequences& data) {
  return Lowering(name, network, weight_bits, data).run();
}

}  // namespace fxsim::workloads::spiking
