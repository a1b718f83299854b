#include "workloads/data/image.hpp"

#include <stb_image.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "workloads/data/samples.hpp"
#include "workloads/list_field.hpp"

namespace fxsim::workloads {
namespace {

constexpr std::int64_t kLongestSide = 1 << 14;
constexpr std::int64_t kMostResizedPixels = kLongestSide * kLongestSide;
constexpr std::array kRefusedExtensions{".bmp", ".gif", ".ppm", ".pgm", ".tif", ".tiff", ".webp"};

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

/// A file as stb takes it.
struct ImageFile {
  MappedFile file;
  int width = 0;
  int height = 0;
  int stored_channels = 0;

  explicit ImageFile(const std::filesystem::path& path) : file(path) {
    check_image_name(path);
    if (stbi_info_from_memory(bytes(), size(), &width, &height, &stored_channels) == 0)
      fail("{}: header: not a PNG or JPEG image that can be read", path.string());
  }

  [[nodiscard]] const stbi_uc* bytes() const { return reinterpret_cast<const stbi_uc*>(file.bytes().data()); }
  [[nodiscard]] int size() const {
    return static_cast<int>(std::min<std::size_t>(file.bytes().size(), std::numeric_limits<int>::max()));
  }
};

}  // namespace

Extensions image_extensions() {
  Extensions all{".png", ".jpg", ".jpeg"};
  all.insert(all.end(), kRefusedExtensions.begin(), kRefusedExtensions.end());
  return all;
}

void check_image_name(const std::filesystem::path& path) {
  if (std::ranges::count(kRefusedExtensions, lower_case(path.extension().string())) != 0)
    fail("{}: only PNG and JPEG images are read; convert it, or move it away", path.string());
}

Shape read_image_size(const std::filesystem::path& path) {
  const ImageFile file(path);
  return {file.height, file.width};
}

Image read_image(const std::filesystem::path& path, std::int64_t channels,
                 const std::function<void(const Shape&)>& check) {
  ImageFile file(path);
  check({file.height, file.width, channels});
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load_from_memory(file.bytes(), file.size(), &file.width, &file.height, &file.stored_channels,
                            static_cast<int>(channels)),
      stbi_image_free);
  if (!pixels) fail("{}: pixel data: the image is truncated or corrupt", path.string());
  return {
      file.height, file.width, channels, {pixels.get(), pixels.get() + channels * file.height * file.width}};
}

Image Preprocessing::reshaped(Image image, const std::string& where) const {
  if (!resize.empty()) {
    const std::int64_t shorter = std::min(image.height, image.width);
    const std::int64_t height = resize.size() == 2 ? resize[0] : resize[0] * image.height / shorter;
    const std::int64_t width = resize.size() == 2 ? resize[1] : resize[0] * image.width / shorter;
    if (std::max(height, image.height) * width > kMostResizedPixels) {
      fail("{}: --resize would make it {} x {}, which is too large", where, height, width);
    }
    image = {height, width, image.channels,
             resized<std::uint8_t>(image.pixels, {image.height, image.width, image.channels}, height, width,
                                   interpolation)};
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
