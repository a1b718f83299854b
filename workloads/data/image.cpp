#include "workloads/data/image.hpp"

#include <stb_image.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "support/error.hpp"
#include "support/files.hpp"
#include "workloads/data/samples.hpp"
#include "workloads/list_field.hpp"

namespace fxsim::workloads {
namespace {

constexpr std::int64_t kLongestSide = 1 << 14;
constexpr std::int64_t kMostResizedPixels = kLongestSide * kLongestSide;

double filter(Interpolation interpolation, double distance) {
  const double x = std::abs(distance);
  if (interpolation == Interpolation::bilinear) return std::max(0.0, 1 - x);
  // Keys' cubic, with a = -1/2.
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

/// Resamples the middle axis of [outer, from, inner]. When it shrinks, the filter widens to match. stb's
/// resizer neither drops the taps beyond an edge nor rounds between the two axes, as Pillow does.
std::vector<std::uint8_t> resampled(const std::vector<std::uint8_t>& pixels, std::int64_t from,
                                    std::int64_t to, std::int64_t inner, Interpolation interpolation) {
  const std::int64_t outer = std::ssize(pixels) / (from * inner);
  const double ratio = static_cast<double>(from) / static_cast<double>(to);
  const double stretch = std::max(1.0, ratio);
  const double reach = stretch * (interpolation == Interpolation::bilinear ? 1 : 2);
  std::vector<std::uint8_t> out(outer * to * inner);
  for (std::int64_t i = 0; i < to; ++i) {
    const double centre = (static_cast<double>(i) + 0.5) * ratio;
    const std::int64_t first = std::max<std::int64_t>(0, std::llround(centre - reach));
    std::vector<double> taps(std::min<std::int64_t>(from, std::llround(centre + reach)) - first);
    for (std::size_t t = 0; t < taps.size(); ++t) {
      taps[t] = filter(interpolation, (static_cast<double>(first + t) + 0.5 - centre) / stretch);
    }
    const double total = std::reduce(taps.begin(), taps.end());
    for (double& tap : taps) tap /= total;
    for (std::int64_t line = 0; line < outer; ++line) {
      for (std::int64_t j = 0; j < inner; ++j) {
        const std::uint8_t* source = &pixels[(line * from + first) * inner + j];
        double sum = 0;
        for (std::size_t t = 0; t < taps.size(); ++t) sum += taps[t] * source[t * inner];
        out[(line * to + i) * inner + j] =
            static_cast<std::uint8_t>(std::clamp(std::floor(sum + 0.5), 0.0, 255.0));
      }
    }
  }
  return out;
}

Image cropped(const Image& image, std::int64_t height, std::int64_t width) {
  const auto margin = [](std::int64_t spare) {
    return spare < 0 ? spare / 2 : std::llrint(static_cast<double>(spare) / 2);
  };
  const std::int64_t top = margin(image.height - height);
  const std::int64_t left = margin(image.width - width);
  Image out = Image::black(height, width, image.channels);
  const std::int64_t first = std::max<std::int64_t>(0, -left);
  for (std::int64_t y = std::max<std::int64_t>(0, -top); y < std::min(height, image.height - top); ++y) {
    std::copy_n(&image.pixels[((top + y) * image.width + left + first) * image.channels],
                std::min(width, image.width) * image.channels,
                &out.pixels[(y * width + first) * image.channels]);
  }
  return out;
}

}  // namespace

Image read_image(const std::filesystem::path& path, std::int64_t channels,
                 const std::function<void(const Shape&)>& check) {
  const MappedFile file(path);
  const auto* bytes = reinterpret_cast<const stbi_uc*>(file.bytes().data());
  const auto size =
      static_cast<int>(std::min<std::size_t>(file.bytes().size(), std::numeric_limits<int>::max()));
  int width = 0;
  int height = 0;
  int stored = 0;
  if (stbi_info_from_memory(bytes, size, &width, &height, &stored) == 0) {
    fail("{}: header: not a PNG or JPEG image that can be read", path.string());
  }
  check({height, width, channels});
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load_from_memory(bytes, size, &width, &height, &stored, static_cast<int>(channels)),
      stbi_image_free);
  if (!pixels) fail("{}: pixel data: the image is truncated or corrupt", path.string());
  return {height, width, channels, {pixels.get(), pixels.get() + channels * height * width}};
}

Image resized_by_nearest(const Image& image, std::size_t height, std::size_t width) {
  Image out = Image::black(static_cast<std::int64_t>(height), static_cast<std::int64_t>(width), 1);
  const auto under = [](std::size_t i, std::size_t from, std::size_t to) {
    return (2 * i + 1) * from / (2 * to);
  };
  std::vector<std::size_t> columns(width);
  for (std::size_t x = 0; x < width; ++x) columns[x] = under(x, image.width, width);
  for (std::size_t y = 0; y < height; ++y) {
    const std::uint8_t* row = &image.pixels[under(y, image.height, height) * image.width];
    std::ranges::transform(columns, &out.pixels[y * width], [row](std::size_t x) { return row[x]; });
  }
  return out;
}

Image Preprocessing::reshaped(Image image, const std::string& where) const {
  if (!resize.empty()) {
    const std::int64_t shorter = std::min(image.height, image.width);
    const std::int64_t height = resize.size() == 2 ? resize[0] : resize[0] * image.height / shorter;
    const std::int64_t width = resize.size() == 2 ? resize[1] : resize[0] * image.width / shorter;
    if (std::max(height, image.height) * width > kMostResizedPixels) {
      fail("{}: --resize would make it {} x {}, which is too large", where, height, width);
    }
    const std::vector<std::uint8_t> across =
        resampled(image.pixels, image.width, width, image.channels, interpolation);
    image = {height, width, image.channels,
             resampled(across, image.height, height, width * image.channels, interpolation)};
  }
  return crop.empty() ? image : cropped(image, crop.front(), crop.back());
}

std::vector<float> Preprocessing::normalized(const Image& image) const {
  const auto for_each_channel = [&](const std::vector<double>& given, float fallback, std::string_view flag) {
    if (given.size() > 1 && std::ssize(given) != image.channels) {
      fail("{} has {} numbers, but the model's images have {} channel(s)", flag, given.size(),
           image.channels);
    }
    std::vector<float> values(given.begin(), given.end());
    values.resize(image.channels, given.empty() ? fallback : static_cast<float>(given[0]));
    return values;
  };
  const std::vector<float> means = for_each_channel(mean, 0, "--mean");
  const std::vector<float> deviations = for_each_channel(deviation, 1, "--std");
  std::vector<float> values(image.pixels.size());
  for (std::size_t i = 0; i < values.size(); i += means.size()) {
    for (std::size_t c = 0; c < means.size(); ++c) {
      values[i + c] = (pixel_value(image.pixels[i + c]) - means[c]) / deviations[c];
    }
  }
  return values;
}

Fields fields_of(Preprocessing& preprocessing) {
  constexpr double kLargest = 1e3;
  constexpr std::size_t kMostChannels = 4;
  return {
      list_field<std::int64_t>("resize", preprocessing.resize, 2, 1, kLongestSide, "N|H,W",
                               "Resize each image, so that its shorter side is N."),
      field::choice("interpolation", preprocessing.interpolation, {"bilinear", "bicubic"}, "Of --resize."),
      list_field<std::int64_t>("crop", preprocessing.crop, 2, 1, kLongestSide, "N|H,W",
                               "Then keep its centre."),
      list_field("mean", preprocessing.mean, kMostChannels, -kLargest, kLargest, "X|R,G,B",
                 "Then subtract this from pixels of 0 to 1."),
      list_field("std", preprocessing.deviation, kMostChannels, 1e-6, kLargest, "X|R,G,B",
                 "Then divide by this."),
  };
}

}  // namespace fxsim::workloads
