#include "workloads/network.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace fxsim::workloads {
namespace {

/// The shift that divides by the `degree`th root of `value`.
int shift_for_root(std::int64_t value, int degree, const std::string& op) {
  const auto magnitude = static_cast<std::uint64_t>(value);
  if (!std::has_single_bit(magnitude) || std::countr_zero(magnitude) % degree != 0) {
    throw std::logic_error(op + ": the divisor is not a power of two");
  }
  return std::countr_zero(magnitude) / degree;
}

Shape shape_after(const SquareWindow& window, const Shape& image, std::int64_t channels) {
  const auto positions = [&](std::int64_t side) {
    return (side + 2 * window.padding - window.size) / window.stride + 1;
  };
  return {positions(image.at(0)), positions(image.at(1)), channels};
}

}  // namespace

std::int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

Network::Network(std::string name, const ImageTask& task) : name_(std::move(name)), task_(task) {}

Network::Value Network::input() const {
  return task_.patch == 1 ? Value{"image", task_.image_shape()} : Value{"patches", task_.patches_shape()};
}

Network::Value Network::linear(const std::string& name, const Value& x, std::int64_t width, int shift) {
  const std::int64_t fan_in = x.shape.back();
  Shape shape = x.shape;
  shape.back() = width;
  const auto weight = declare({name + ".weight", ParameterKind::weight, {fan_in, width}, fan_in});
  const auto bias = declare({name + ".bias", ParameterKind::bias, {width}, fan_in});
  return append({.name = name,
                 .kind = OpKind::linear,
                 .inputs = {x.name, weight, bias},
                 .shape = shape,
                 .shift = shift});
}

Network::Value Network::conv(const std::string& name, const Value& x, std::int64_t channels,
                             const SquareWindow& window) {
  const std::int64_t depth = x.shape.at(2);
  const std::int64_t fan_in = window.size * window.size * depth;
  const auto weight =
      declare({name + ".weight", ParameterKind::weight, {window.size, window.size, depth, channels}, fan_in});
  const auto bias = declare({name + ".bias", ParameterKind::bias, {channels}, fan_in});
  return append({.name = name,
                 .kind = OpKind::conv,
                 .inputs = {x.name, weight, bias},
                 .shape = shape_after(window, x.shape, channels),
                 .window = window});
}

Network::Value Network::relu(const Value& x) {
  if (ops_.empty() || ops_.back().name != x.name || !ops_.back().has_weights()) {
    throw std::logic_error(x.name + ": a ReLU must directly follow a linear layer or a convolution");
  }
  ops_.back().relu = true;
  return x;
}

Network::Value Network::average_pool(const std::string& name, const Value& x, std::int64_t size) {
  const SquareWindow window{.size = size, .stride = size};
  return append({.name = name,
                 .kind = OpKind::average_pool,
                 .inputs = {x.name},
                 .shape = shape_after(window, x.shape, x.shape.at(2)),
                 .window = window});
}

Network::Value Network::add(const std::string& name, const Value& a, const Value& b, int guard_bits) {
  return append({.name = name,
                 .kind = OpKind::add,
                 .inputs = {a.name, b.name},
                 .shape = a.shape,
                 .guard_bits = guard_bits});
}

Network::Value Network::add_embedding(const std::string& name, const Value& x) {
  return add(name, x, {declare({name + ".embedding", ParameterKind::embedding, x.shape}), x.shape});
}

Network::Value Network::layer_norm(const std::string& name, const Value& x) {
  const auto gain = declare({name + ".gain", ParameterKind::gain, {x.shape.back()}});
  const auto offset = declare({name + ".bias", ParameterKind::offset, {x.shape.back()}});
  return append({name, OpKind::layer_norm, {x.name, gain, offset}, x.shape});
}

Network::Value Network::softmax(const std::string& name, const Value& x) {
  return append({name, OpKind::softmax, {x.name}, x.shape});
}

Network::Value Network::gelu(const std::string& name, const Value& x) {
  return append({name, OpKind::gelu, {x.name}, x.shape});
}

Network::Value Network::attention_scores(const std::string& name, const Value& query, const Value& key,
                                         std::int64_t heads) {
  return append({.name = name,
                 .kind = OpKind::batched_matmul,
                 .inputs = {query.name, key.name},
                 .shape = {heads, query.shape[0], key.shape[0]},
                 .shift = shift_for_root(query.shape[1] / heads, 2, name),
                 .heads = heads,
                 .transpose_b = true,
                 .attention_scores = true});
}

Network::Value Network::attention_context(const std::string& name, const Value& probabilities,
                                          const Value& value) {
  return append({.name = name,
                 .kind = OpKind::batched_matmul,
                 .inputs = {probabilities.name, value.name},
                 .shape = {probabilities.shape[1], value.shape[1]},
                 .heads = probabilities.shape[0]});
}

Network::Value Network::mean_of_rows(const std::string& name, const Value& x) {
  return append({.name = name,
                 .kind = OpKind::sum_rows,
                 .inputs = {x.name},
                 .shape = {1, x.shape[1]},
                 .shift = shift_for_root(x.shape[0], 1, name)});
}

Network::Value Network::first_state(const Value& h) { return mark_hidden_state(h); }

Network::Value Network::next_state(const std::string& name, const Value& h, const Value& update,
                                   const Value& previous, Projection projection) {
  if (previous.shape != h.shape) throw std::logic_error(name + ": the previous state has another shape");
  if (projection == Projection::off) return mark_hidden_state(add(name, h, update));
  // One guard bit makes the sum exact, so nothing wraps until it has been scaled down.
  const Value sum = add(name + "_sum", h, update, projection == Projection::before ? 1 : 0);
  return mark_hidden_state(append({name, OpKind::project, {sum.name, previous.name}, sum.shape}));
}

Network::Value Network::append(Op op) {
  ops_.push_back(std::move(op));
  return {ops_.back().name, ops_.back().shape};
}

std::string Network::declare(Parameter parameter) {
  parameters_.push_back(std::move(parameter));
  return parameters_.back().name;
}

Network::Value Network::mark_hidden_state(const Value& h) {
  std::ranges::find(ops_, h.name, &Op::name)->hidden_state = true;
  return h;
}

}  // namespace fxsim::workloads
