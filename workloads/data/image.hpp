/// 8-bit images, and the steps that make one a network's input. They follow torchvision on Pillow's images.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "support/fields.hpp"
#include "workloads/data/folders.hpp"
#include "workloads/data/resize.hpp"

namespace fxsim::workloads {

struct Image {
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t channels = 0;
  /// Channels last.
  std::vector<std::uint8_t> pixels{};

  [[nodiscard]] static Image black(std::int64_t height, std::int64_t width, std::int64_t channels) {
    return {height, width, channels, std::vector<std::uint8_t>(height * width * channels)};
  }
};

/// Those of other kinds of image too, so that such a file is refused and not passed over.
[[nodiscard]] Extensions image_extensions();
/// Fails if its extension is that of a kind that is not read.
void check_image_name(const std::filesystem::path& path);
/// The height and width, from the header alone.
[[nodiscard]] Shape read_image_size(const std::filesystem::path& path);
/// Reads a PNG or JPEG file and converts it to `channels`; alpha is dropped. `check` sees [height, width,
/// channels] before the pixels are decoded.
[[nodiscard]] Image read_image(const std::filesystem::path& path, std::int64_t channels,
                               const std::function<void(const Shape&)>& check);

/// Each list is empty unless it was given.
struct Preprocessing {
  /// The shorter side, or the height and the width.
  std::vector<std::int64_t> resize{};
  Interpolation interpolation = Interpolation::bilinear;
  /// The side of a square, or the height and the width.
  std::vector<std::int64_t> crop{};
  /// One, or one for each channel.
  std::vector<double> mean{};
  std::vector<double> deviation{};

  [[nodiscard]] bool reshapes() const { return !resize.empty() || !crop.empty(); }
  [[nodiscard]] bool normalizes() const { return !mean.empty() || !deviation.empty(); }
  /// Resizes, with antialiasing, and then crops the centre, padding with black where the image is too small.
  /// `where` is for messages.
  [[nodiscard]] Image reshaped(Image image, const std::string& where) const;
  /// (pixel / 255 - mean) / deviation, channels last.
  [[nodiscard]] std::vector<float> normalized(const Image& image) const;
};

[[nodiscard]] Fields fields_of(Preprocessing& preprocessing);

}  // namespace fxsim::workloads
