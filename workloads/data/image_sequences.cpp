#include "workloads/data/image_sequences.hpp"

#include <algorithm>
#include <cmath>

#include "fixed/simd.hpp"
#include "workloads/data/inputs.hpp"

namespace fxsim::workloads {
namespace {

/// From p / 255 to p / 256.
void to_exact_pixels(std::span<float> values) {
  fixed::vectorized([values] {
    for (float& x : values) x = std::nearbyint(x * 255) / 256;
  });
}

/// Each 8-bit pixel, in each channel.
Image all_pixels(std::int64_t channels) {
  Image image{1, 256, channels};
  for (int pixel = 0; pixel < image.width; ++pixel) image.pixels.insert(image.pixels.end(), channels, pixel);
  return image;
}

}  // namespace

Sequences shown_at_every_step(std::string_view what, const std::filesystem::path& path,
                              const SequenceSelection& selection, std::size_t count, ImageReader read) {
  if (selection.steps == 0)
    fail("{}: images have no time; give --steps N to show each N times", path.string());
  const bool normalizes = selection.preprocessing.normalizes();
  const spiking::Extent extent = selection.extent;
  Sequences data{.description = fmt::format("{}, with {}, shown at every step", what,
                                            normalizes ? "normalized pixels" : "pixels from 0 to 1"),
                 .count = count,
                 .steps = selection.steps,
                 .gain = normalizes ? 1 : kPixelGain,
                 .possible_values = selection.preprocessing.normalized(
                     all_pixels(extent.positions() == 1 ? 1 : static_cast<std::int64_t>(extent.channels)))};
  if (!normalizes) to_exact_pixels(data.possible_values);
  // Images that do not suit the network should fail before any long work.
  std::ignore = read(0);
  data.read = [read = std::move(read), normalizes](std::size_t sample, std::span<float> frames) {
    std::vector<float> image = read(sample);
    if (!normalizes) to_exact_pixels(image);
    for (auto out = frames.begin(); out != frames.end();) out = std::ranges::copy(image, out).out;
  };
  return data;
}

Sequences read_images(const std::filesystem::path& path, const SequenceSelection& selection) {
  Shape shape = selection.image_shape();
  if (selection.extent.positions() == 1) shape = {shape.back()};
  Inputs images = InputSet(path).read({.shape = shape,
                                       .preprocessing = selection.preprocessing,
                                       .classes = selection.classes,
                                       .split = selection.split,
                                       .limit = selection.limit,
                                       .channels_last = true});
  Sequences data = shown_at_every_step("images", path, selection, images.count, std::move(images.read));
  data.labels = std::move(images.labels);
  return data;
}

}  // namespace fxsim::workloads
