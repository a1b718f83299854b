#include "workloads/data/sequence_file.hpp"

#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>

#include "workloads/data/tensor_file.hpp"

namespace fxsim::workloads {
namespace {

enum class Order { channels_first, channels_last };

traces::Shape without_ones(traces::Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// How the axes from `first` on hold one step, if they do.
std::optional<Order> order_of(const traces::Shape& shape, std::size_t first, spiking::Extent extent) {
  if (shape.size() < first) return std::nullopt;
  const traces::Shape step = without_ones({shape.begin() + first, shape.end()});
  if (std::reduce(step.begin(), step.end(), std::size_t{1}, std::multiplies()) != extent.count()) {
    return std::nullopt;
  }
  if (step.size() <= 1 || extent.positions() == 1 ||
      step == without_ones({extent.channels, extent.height, extent.width})) {
    return Order::channels_first;
  }
  if (step == without_ones({extent.height, extent.width, extent.channels})) return Order::channels_last;
  return std::nullopt;
}

/// Fills `frames` with the steps that start at element `first`.
void read_frames(const traces::StoredTensor& inputs, std::size_t first, spiking::Extent extent, float factor,
                 std::span<float> frames) {
  constexpr float kLargest = 1e6F;
  inputs.with_type([&](auto element) {
    for (float* frame = frames.data(); frame != frames.data() + frames.size(); frame += extent.count()) {
      for (std::size_t c = 0; c < extent.channels; ++c) {
        for (std::size_t position = 0; position < extent.positions(); ++position, ++first) {
          std::memcpy(&element, inputs.bytes.data() + first * sizeof element, sizeof element);
          const auto value = static_cast<float>(+element);
          if (!(std::abs(value) <= kLargest)) {
            fail("{0}: element {1} is {2}; values must be finite, from -{3} to {3}", inputs.where, first,
                 value, kLargest);
          }
          frame[position * extent.channels + c] = value * factor;
        }
      }
    }
  });
}

}  // namespace

Sequences read_sequence_file(const std::filesystem::path& path, const SequenceSelection& selection) {
  selection.refuse_preprocessing(path, "it is in the network's own layout already");
  const traces::SafetensorsFile file(path);
  const traces::StoredTensor& inputs = file.at("inputs");
  const traces::Shape& shape = inputs.shape;
  spiking::Extent extent = selection.extent;
  if (shape.empty() || inputs.count == 0) fail("{}: there are no samples", inputs.where);

  // [samples, 1, height, width] is grey images, and not a single step.
  const bool grey_images = shape.size() == 4 && shape[1] == 1 && order_of(shape, 1, extent);
  const bool has_steps =
      !grey_images && (shape.size() > 2 || extent.count() == 1) && order_of(shape, 2, extent);
  const std::optional<Order> order = order_of(shape, has_steps ? 2 : 1, extent);
  if (!order) {
    const std::string step = extent.positions() == 1
                                 ? std::to_string(extent.channels)
                                 : fmt::format("{}, {}, {}", extent.channels, extent.height, extent.width);
    fail("{0}: is {1}, but the network takes [samples, steps, {2}], or [samples, {2}] with --steps",
         inputs.where, traces::to_text(shape), step);
  }
  if (!has_steps && selection.steps == 0) {
    fail("{}: is {}, which has no axis of steps; give --steps N to show each sample N times", inputs.where,
         traces::to_text(shape));
  }
  if (has_steps && selection.steps > shape[1]) {
    fail("{}: has {} steps, fewer than the {} of --steps", inputs.where, shape[1], selection.steps);
  }

  const bool pixels = !has_steps && inputs.dtype == "U8";
  Sequences data{.description = has_steps ? "a value for each step"
                                : pixels  ? "images, with pixels from 0 to 1, shown at every step"
                                          : "values that are shown at every step",
                 .count = selection.count_of(shape[0]),
                 .steps = selection.steps == 0 ? shape[1] : selection.steps,
                 .gain = pixels ? kPixelGain : 1};
  if (extent.positions() > 1 && extent.channels > 1) {
    data.description += order == Order::channels_first ? ", channels first" : ", channels last";
  }
  if (order == Order::channels_last) extent = {1, 1, extent.count()};
  data.read = [mapping = file.mapping(), inputs, extent, has_steps, pixels](std::size_t sample,
                                                                            std::span<float> frames) {
    const std::size_t stored = has_steps ? frames.size() : extent.count();
    read_frames(inputs, sample * (inputs.count / inputs.shape[0]), extent, pixels ? 1.0F / 256 : 1,
                frames.first(stored));
    for (std::size_t i = stored; i < frames.size(); ++i) frames[i] = frames[i - stored];
  };
  if (file.tensors().contains("labels")) {
    data.labels = read_labels(file.at("labels"), static_cast<std::int64_t>(shape[0]), selection.classes);
    data.labels.resize(data.count);
  }
  return data;
}

}  // namespace fxsim::workloads
