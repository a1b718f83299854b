/// What every data reader gives, and the checks that they share.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "workloads/network.hpp"

namespace fxsim::workloads {

/// `whole` is all of a data set that is not divided.
enum class Split { train, test, whole };

struct Samples {
  std::int64_t count = 0;
  /// Row-major, one sample after another. A reader gives images; DataSet cuts them into patches.
  std::vector<float> inputs{};
  /// Empty if the data has none.
  std::vector<std::int32_t> labels{};
};

/// What to read.
struct Selection {
  ImageTask task{};
  Split split{};
  std::int64_t limit = 0;  ///< The first so many samples; 0 takes them all.

  [[nodiscard]] std::int64_t count_of(std::int64_t available) const;
};

/// The real value of an 8-bit pixel, in [0, 1].
constexpr float pixel_value(std::uint8_t pixel) { return static_cast<float>(pixel) / 255; }

/// Fails, naming `where`, unless `shape` is the task's: [height, width, channels] or, with one channel,
/// also [height, width], [1, height, width] or [height * width].
void check_image_shape(const Shape& shape, const ImageTask& task, const std::string& where);

/// Fails, naming `where`, unless the labels number `images` and each is below `classes`.
void check_labels(const std::vector<std::int64_t>& labels, std::int64_t images, std::int64_t classes,
                  const std::string& where);

/// Reorders each image to [patches, patch * patch * channels]: patches, and their pixels, in reading order.
void cut_into_patches(Samples& images, const ImageTask& task);

/// Moves one image that was cut into patches down and to the right. Zeros enter at the edges.
void shift_image(std::span<float> patches, const ImageTask& task, std::int64_t down, std::int64_t right);

}  // namespace fxsim::workloads
