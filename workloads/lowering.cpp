#include "workloads/lowering.hpp"

#include <algorithm>
#include <stdexcept>

#include "workloads/quantizer.hpp"

namespace fxsim::workloads {
namespace {

class Lowering {
 public:
  Lowering(const Model& model, const Samples& samples)
      : model_(model), formats_(choose_formats(model)), trace_(model.network.name(), samples.count) {
    const Network::Value input = model.network.input();
    trace_.add_input(tensor(input.name, input.shape), to_levels(samples.inputs, formats_.at(input.name)));
    if (!samples.labels.empty()) trace_.set_labels(samples.labels);
    for (const Parameter& parameter : model.network.parameters()) {
      trace_.add_constant(tensor(parameter.name, parameter.shape),
                          to_levels(model.weights.at(parameter.name), formats_.at(parameter.name)));
    }
    for (const Op& op : model.network.ops()) add_op(op);
    trace_.add_output(model.network.output().name);
  }

  traces::TraceWriter take() && { return std::move(trace_); }

 private:
  [[nodiscard]] traces::TensorSpec tensor(const std::string& name, const Shape& shape) const {
    const FixedPoint format = formats_.at(name);
    return {name, {shape.begin(), shape.end()}, format.integer(), format.frac};
  }

  void add_op(const Op& op) {
    traces::TensorSpec result = tensor(op.name, op.shape);
    result.hidden_state = op.hidden_state;
    trace_.add_result(result);
    OrderedJson json = {{"op", nullptr}, {"name", op.name}, {"inputs", op.inputs}, {"output", op.name}};
    json.update(own_keys(op));
    if (op.relu) json["min"] = 0;
    json["overflow"] = model_.numerics.overflow == fixed::Overflow::wrap ? "wrap" : "saturate";
    trace_.add_op(std::move(json));
  }

  OrderedJson own_keys(const Op& op) {
    const auto frac = [&](std::size_t input) { return formats_.at(op.inputs[input]).frac; };
    const auto shift_from = [&](int wide_frac) { return wide_frac - formats_.at(op.name).frac + op.shift; };
    switch (op.kind) {
      case OpKind::linear:
        return {{"op", "matmul"}, {"shift", shift_from(frac(0) + frac(1))}};
      case OpKind::conv:
        return {{"op", "conv"},
                {"stride", op.window.stride},
                {"padding", op.window.padding},
                {"shift", shift_from(frac(0) + frac(1))}};
      case OpKind::batched_matmul:
        return {{"op", "batched_matmul"},
                {"heads", op.heads},
                {"transpose_b", op.transpose_b},
                {"shift", shift_from(frac(0) + frac(1))}};
      case OpKind::sum_rows:
        return {{"op", "matmul"},
                {"inputs", OrderedJson::array({add_row_of_ones(op), op.inputs[0]})},
                {"shift", shift_from(frac(0))}};
      case OpKind::average_pool:
        return {{"op", "avg_pool"}, {"size", op.window.size}};
      case OpKind::add:
        return {{"op", "add"}};
      case OpKind::layer_norm:
        return {{"op", "layer_norm"}, {"epsilon", Network::kLayerNormEpsilon}};
      case OpKind::softmax:
        return {{"op", "softmax"}};
      case OpKind::gelu:
        return {{"op", "gelu"}};
      case OpKind::project:
        return {{"op", "project"}, {"v_max", model_.v_max}};
    }
    throw std::logic_error("unknown kind of op");
  }

  /// Rows are summed on the array, whose accumulators have the guard bits for it.
  std::string add_row_of_ones(const Op& op) {
    const std::size_t rows = std::ranges::find(model_.network.ops(), op.inputs[0], &Op::name)->shape[0];
    std::string name = op.name + ".ones";
    trace_.add_constant({name, {1, rows}, {.bits = 1, .is_signed = false}},
                        std::vector<fixed::Value>(rows, 1));
    return name;
  }

  const Model& model_;
  Formats formats_;
  traces::TraceWriter trace_;
};

}  // namespace

traces::TraceWriter lower(const Model& model, const Samples& samples) {
  return Lowering(model, samples).take();
}

}  // namespace fxsim::workloads
