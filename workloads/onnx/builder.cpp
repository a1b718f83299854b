#include "workloads/onnx/builder.hpp"

#include <algorithm>
#include <numeric>

#include "workloads/indices.hpp"
#include "workloads/refusal.hpp"

namespace fxsim::workloads::onnx {

using ptq::Id;
using ptq::Kind;

namespace {

/// The part of a row-major array of `whole` that starts at `starts`.
struct Box {
  Shape whole;
  Shape starts;
  Shape sizes;
};

/// Cuts a tensor into axes at the view's strides, and at its channels where the view allows.
Box box_of(const View& view, const Shape& stored) {
  const std::int64_t channels = stored.back();
  const Runs runs = merged(as_stored(view.runs()), channels);
  std::map<std::int64_t, std::int64_t, std::greater<>> sizes_by_stride{{1, 1}};
  for (const Run run : runs) sizes_by_stride[run.stride] = run.size;
  const bool keeps_channels = std::ranges::all_of(runs, [&](Run run) {
    return run.stride % channels == 0 ||
           (channels % run.stride == 0 && view.offset % channels + (run.size - 1) * run.stride < channels);
  });
  if (keeps_channels) sizes_by_stride.emplace(channels, 1);

  Box box;
  std::int64_t outer = element_count(stored);
  for (const auto& [stride, size] : sizes_by_stride) {
    if (outer % stride != 0 || view.offset % outer / stride + size > outer / stride) {
      refuse("it reads a slice whose step does not divide its axis");
    }
    box.whole.push_back(outer / stride);
    box.starts.push_back(view.offset % outer / stride);
    box.sizes.push_back(size);
    outer = stride;
  }
  if (box.whole.size() != 2 || box.whole[1] != channels || box.sizes[0] != box.whole[0]) return box;
  // Only channels are cut, so the other axes can stay as they are.
  Box same{stored, Shape(stored.size()), stored};
  same.starts.back() = box.starts[1];
  same.sizes.back() = box.sizes[1];
  return same;
}

}  // namespace

void require_one_sample(const Runs& runs) {
  if (crosses_samples(runs))
    refuse_mixed_samples("it works across the samples of a batch, and a trace takes each alone");
}

std::vector<std::size_t> stored_indices(const Shape& shape, const View& view) {
  const Shape axis_strides = broadcast_strides(shape, view.shape());
  // By their strides in storage: each run's size, and its stride in the constant.
  std::map<std::int64_t, Run, std::greater<>> runs;
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    std::int64_t stride = axis_strides[axis] * size_of(view.axes[axis]);
    for (const Run run : view.axes[axis]) {
      stride /= run.size;
      if (stride != 0 || !run.crosses_samples()) runs[run.stride] = {run.size, stride};
    }
  }
  Shape sizes;
  Shape strides;
  for (const auto& entry : runs) {
    sizes.push_back(entry.second.size);
    strides.push_back(entry.second.stride);
  }
  return strided_indices(sizes, strides);
}

std::vector<double> in_stored_order(const Array& constant, const View& view) {
  const std::vector<std::size_t> indices = stored_indices(constant.shape, view);
  std::vector<double> values(size_of(as_stored(view.runs())));
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const double value = constant[indices[i]];
    constexpr double kLargest = 1e18;
    if (!(std::abs(value) <= kLargest))
      refuse("its constant holds {}, which no fixed-point format does", value);
    if (i < values.size()) {
      values[i] = value;
    } else if (values[i % values.size()] != value) {
      refuse_mixed_samples("its constant differs among the samples of a batch");
    }
  }
  return values;
}

Id Builder::add(ptq::Layer layer) {
  if (checked_count(layer.shape) == 0) refuse("its result has no elements");
  if (layer.name.empty()) layer.name = node_;
  return graph_.add(std::move(layer));
}

Id Builder::add_constant(const Shape& shape, const std::vector<double>& values) {
  return add({.kind = Kind::constant,
              .name = node_ + ".constant",
              .shape = shape,
              .values = std::make_shared<const std::vector<float>>(values.begin(), values.end())});
}

Activation Builder::add_over(const Activation& x, ptq::Layer layer) {
  layer.inputs.insert(layer.inputs.begin(), x.source);
  layer.shape = shape_of(x);
  return {add(std::move(layer)), x.view};
}

Id Builder::add_copy(ptq::Layer layer) {
  const Id source = layer.inputs[0];
  for (auto [copy, end] = copies_.equal_range(source); copy != end; ++copy) {
    const ptq::Layer& made = graph_.layers[copy->second];
    if (made.kind == layer.kind && made.shape == layer.shape && made.start == layer.start &&
        made.order == layer.order) {
      return copy->second;
    }
  }
  layer.name = fmt::format("{}.{}", node_, name_of(layer.kind));
  return copies_.emplace(source, add(std::move(layer)))->second;
}

Id Builder::add_reshape(Id source, const Shape& shape) {
  if (graph_.layers[source].kind == Kind::reshape) source = graph_.layers[source].inputs[0];
  if (graph_.layers[source].shape == shape) return source;
  return add_copy({.kind = Kind::reshape, .inputs = {source}, .shape = shape});
}

/// The DMA swaps two runs of axes at a time.
Id Builder::add_transposes(Id source, const Runs& order) {
  const Runs wanted = merged(order);
  Runs current = as_stored(wanted);
  const auto transpose = [&](const Shape& shape, const std::vector<std::size_t>& axes) {
    source = add_copy({.kind = Kind::transpose,
                       .inputs = {add_reshape(source, shape)},
                       .shape = {shape[axes[0]], shape[axes[1]], shape[axes[2]]},
                       .order = axes});
  };
  if (current.size() == 3 && wanted == Runs{current[1], current[0], current[2]}) {
    transpose({current[0].size, current[1].size, current[2].size}, {1, 0, 2});
    return source;
  }
  // Those that are in order already stay, and each of the rest goes to the end in its turn.
  for (auto run = std::ranges::is_sorted_until(wanted, std::greater(), &Run::stride); run != wanted.end();
       ++run) {
    const auto place = std::ranges::find(current, *run);
    transpose({size_of({current.begin(), place}), run->size, size_of({place + 1, current.end()})}, {0, 2, 1});
    std::rotate(place, place + 1, current.end());
  }
  return source;
}

Activation Builder::cut_out(Activation x) {
  const Runs runs = as_stored(x.view.runs());
  if (size_of(runs) == element_count(shape_of(x))) return x;
  if (x.pending) x.source = settled(x.viewed(View::of(shape_of(x), std::nullopt))).source;
  const Box box = box_of(x.view, shape_of(x));
  Id id = add_reshape(x.source, box.whole);
  Shape shape = box.whole;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == box.sizes[axis]) continue;
    shape[axis] = box.sizes[axis];
    id = add_copy(
        {.kind = Kind::slice, .inputs = {id}, .shape = shape, .axis = axis, .start = box.starts[axis]});
  }
  return {id, x.view.packed(runs)};
}

Activation Builder::settled(Activation x) {
  x = cut_out(std::move(x));
  if (!x.pending) return x;
  if (!x.pending->layer) {
    ptq::Layer layer = x.pending->function.layer();
    layer.name = x.pending->name;
    x.pending->layer = add_over(x, std::move(layer)).source;
  }
  return {*x.pending->layer, x.view};
}

Activation Builder::applied(Activation x, const Function& function) {
  x = x.function().is_large() ? settled(std::move(x)) : cut_out(std::move(x));
  return with_function(x, x.function().then(function));
}

Activation Builder::with_function(const Activation& x, Function function) const {
  if (function.is_identity()) return {x.source, x.view};
  return {x.source, x.view,
          std::make_shared<const Activation::Pending>(Activation::Pending{std::move(function), node_})};
}

Activation Builder::reshaped(Activation x, const Shape& shape) {
  if (!x.view.reshaped(shape)) x = in_model_order(std::move(x));
  const std::optional<View> view = x.view.reshaped(shape);
  if (!view)
    refuse_mixed_samples("it mixes the samples of a batch into one row, and a trace takes each alone");
  return x.viewed(*view);
}

Activation Builder::stored_as(Activation x, const View& target, const Shape& shape) {
  const Runs wanted = target.runs();
  Shape sizes(wanted.size());
  std::ranges::transform(wanted, sizes.begin(), &Run::size);
  x = reshaped(settled(std::move(x)), sizes);
  std::map<std::int64_t, Runs, std::greater<>> by_target;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].crosses_samples()) continue;
    require_one_sample(x.view.axes[i]);
    by_target[wanted[i].stride] = x.view.axes[i];
  }
  Runs order;
  for (const auto& entry : by_target) order = std::move(order) + entry.second;
  if (size_of(order) != element_count(shape_of(x)))
    refuse_mixed_samples("its inputs have their samples on different axes");
  return {add_reshape(add_transposes(x.source, order), shape), target};
}

Activation Builder::in_model_order(Activation x) {
  x = settled(std::move(x));
  Runs order = x.view.runs();
  std::erase_if(order, [](Run run) { return run.crosses_samples(); });
  return {add_transposes(x.source, order), x.view.packed(order)};
}

Activation Builder::with_channels(Activation x, const std::vector<std::size_t>& axes, bool in_any_order) {
  x = settled(std::move(x));
  const Runs inner = x.view.runs_in(axes);
  require_one_sample(inner);
  const Runs rows = as_stored(x.view.runs_in(axes, false));
  const Runs order = rows + (in_any_order ? as_stored(inner) : inner);
  Shape shape = shape_of(x);
  if (order != as_stored(order) || shape.back() != size_of(inner)) {
    shape = rows.empty() ? Shape{size_of(inner)} : Shape{size_of(rows), size_of(inner)};
  }
  return stored_as(x, x.view.packed(order), shape);
}

Activation Builder::as_image(Activation x) {
  x = settled(std::move(x));
  const Shape shape = x.view.shape();
  if (shape.size() != 3 && shape.size() != 4)
    refuse("its input is {}; only 1-D and 2-D windows are supported", to_text(shape));
  if (!as_stored(x.view.axes[0]).empty())
    refuse("its input {} holds several images of one sample", to_text(shape));
  require_one_sample(x.view.runs(1));
  return stored_as(x, x.view.packed(x.view.runs(2) + x.view.axes[1]),
                   {shape.size() == 4 ? shape[2] : 1, shape.back(), shape[1]});
}

}  // namespace fxsim::workloads::onnx
