#include "workloads/data/samples.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/error.hpp"

namespace fxsim::workloads {
namespace {

/// Where a pixel's first channel is, in an image that was cut into patches.
std::int64_t place_in_patches(const ImageTask& task, std::int64_t y, std::int64_t x) {
  const std::int64_t patch = y / task.patch * (task.width / task.patch) + x / task.patch;
  return ((patch * task.patch + y % task.patch) * task.patch + x % task.patch) * task.channels;
}

}  // namespace

std::int64_t Selection::count_of(std::int64_t available) const {
  return limit == 0 ? available : std::min(limit, available);
}

void check_image_shape(const Shape& shape, const ImageTask& task, const std::string& where) {
  const bool grey_form = shape == Shape{task.height, task.width} ||
                         shape == Shape{1, task.height, task.width} ||
                         shape == Shape{task.height * task.width};
  if (shape == task.image_shape() || (task.channels == 1 && grey_form)) return;
  fail("{}: an image is [{}], but the model takes [{}] (height, width, channels); resize the images", where,
       fmt::join(shape, ", "), fmt::join(task.image_shape(), ", "));
}

void check_labels(const std::vector<std::int64_t>& labels, std::int64_t images, std::int64_t classes,
                  const std::string& where) {
  if (std::ssize(labels) != images) {
    fail("{}: there are {} labels for {} images; each image needs one", where, labels.size(), images);
  }
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] < 0 || labels[i] >= classes) {
      fail("{}: sample {} has the label {}, but the model's classes are 0 to {}", where, i, labels[i],
           classes - 1);
    }
  }
}

void cut_into_patches(Samples& images, const ImageTask& task) {
  const std::int64_t size = element_count(task.image_shape());
  std::vector<float> image(size);
  for (auto out = images.inputs.begin(); out != images.inputs.end(); out += size) {
    std::copy_n(out, size, image.begin());
    for (std::int64_t y = 0; y < task.height; ++y) {
      for (std::int64_t x = 0; x < task.width; x += task.patch) {
        std::copy_n(image.begin() + (y * task.width + x) * task.channels, task.patch * task.channels,
                    out + place_in_patches(task, y, x));
      }
    }
  }
}

void shift_image(std::span<float> patches, const ImageTask& task, std::int64_t down, std::int64_t right) {
  const std::vector<float> before(patches.begin(), patches.end());
  std::ranges::fill(patches, 0);
  for (std::int64_t y = std::max<std::int64_t>(0, down); y < std::min(task.height, task.height + down); ++y) {
    for (std::int64_t x = std::max<std::int64_t>(0, right); x < std::min(task.width, task.width + right);
         ++x) {
      std::copy_n(before.begin() + place_in_patches(task, y - down, x - right), task.channels,
                  patches.begin() + place_in_patches(task, y, x));
    }
  }
}

}  // namespace fxsim::workloads
