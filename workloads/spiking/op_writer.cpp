#include "workloads/spiking/op_writer.hpp"

#include "traces/op_definition.hpp"

namespace fxsim::workloads::spiking {
namespace {

/// The narrowest that holds the range. Past 32 bits, the op that writes it saturates.
fixed::Format format_of(fixed::Range range) {
  const int signed_bits = range.signed_bits();
  if (range.min >= 0 && signed_bits <= fixed::kMaxTensorBits) return {std::max(signed_bits - 1, 1), false};
  return {std::min(signed_bits, fixed::kMaxTensorBits)};
}

}  // namespace

void set_unless(OrderedJson& keys, const char* key, const OrderedJson& value, const OrderedJson& usual) {
  if (value != usual) keys[key] = value;
}

OrderedJson window_keys(const Window& window) {
  OrderedJson keys = {{"stride", window.stride}};
  set_unless(keys, "dilation", window.dilation, Window::Pair{1, 1});
  if (window.is_padded()) {
    keys["padding"] = {window.padding_before[0], window.padding_before[1], window.padding_after[0],
                       window.padding_after[1]};
  }
  return keys;
}

std::string OpWriter::unique(const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; !names_.insert(name).second; ++number) name = fmt::format("{}.{}", wanted, number);
  return name;
}

traces::TensorSpec OpWriter::spec_of(const Tensor& tensor) const {
  const Extent extent = tensor.extent;
  traces::Shape shape{extent.height, extent.width, extent.channels};
  if (flat_vectors_ && extent.positions() == 1) shape = {extent.channels};
  return {.name = tensor.name,
          .shape = tensor.shape.empty() ? shape : tensor.shape,
          .format = format_of(tensor.range),
          .frac = tensor.frac,
          .scale = tensor.scale};
}

Tensor OpWriter::emit(const char* kind, const std::vector<std::string>& inputs, Tensor output,
                      const OrderedJson& keys) {
  const traces::TensorSpec spec = spec_of(output);
  trace_.add_result(spec);
  OrderedJson op = {{"op", kind}, {"name", output.name}, {"inputs", inputs}, {"output", output.name}};
  op.update(keys);
  set_unless(op, "last_step_only", last_step_only_, false);
  trace_.add_op(std::move(op));
  output.range = {std::max<fixed::Wide>(output.range.min, spec.format.min()),
                  std::min<fixed::Wide>(output.range.max, spec.format.max())};
  return output;
}

std::string OpWriter::constant(traces::TensorSpec spec, std::span<const fixed::Value> values) {
  spec.name = unique(spec.name);
  trace_.add_constant(spec, values);
  return spec.name;
}

std::string OpWriter::channel_constant(const std::string& name, const Integers& values, const Tensor& like) {
  const fixed::Format format{std::min(traces::range_of(values).signed_bits(), fixed::kMaxTensorBits)};
  return constant(
      {.name = name, .shape = {values.size()}, .format = format, .frac = like.frac, .scale = like.scale},
      std::vector<fixed::Value>(values.begin(), values.end()));
}

Tensor OpWriter::add(const std::string& name, const Tensor& a, const Tensor& b) {
  return emit("add", {a.name, b.name}, {name, a.extent, a.range + b.range, a.frac, a.scale});
}

Tensor OpWriter::pool(const char* kind, const Tensor& x, const Window& window, Tensor output,
                      OrderedJson keys) {
  keys["size"] = window.size;
  keys.update(window_keys(window));
  return emit(kind, {x.name}, std::move(output), keys);
}

Tensor OpWriter::reshape(const Tensor& x, traces::Shape shape) {
  return emit("reshape", {x.name},
              {unique(x.name + ".view"), x.extent, x.range, x.frac, x.scale, std::move(shape)});
}

}  // namespace fxsim::workloads::spiking
