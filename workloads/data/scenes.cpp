#include "workloads/data/scenes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <random>

#include "workloads/data/class_image.hpp"
#include "workloads/data/idx.hpp"
#include "workloads/data/image_sequences.hpp"

namespace fxsim::workloads {
namespace {

constexpr std::uint8_t kBright = 32;

struct Scene {
  Image image;
  /// One channel.
  Image classes;
};

class Composer {
 public:
  Composer(IdxSplit images, Shape shape, Split split)
      : images_(std::move(images)), shape_(std::move(shape)), split_(split) {}

  [[nodiscard]] Scene compose(std::size_t sample) const {
    // The standard fixes this engine's outputs, but not those of its distributions or of shuffle.
    std::mt19937_64 engine(2 * sample + (split_ == Split::train ? 0 : 1));
    const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(engine() % end); };
    const auto offset = [&](std::size_t axis, bool from_end) {
      const std::int64_t spare = shape_[axis] - images_.shape[axis];
      const std::int64_t margin = below(spare / 3 + 1);
      return from_end ? spare - margin : margin;
    };
    Scene scene{Image::black(shape_[0], shape_[1], shape_[2]), Image::black(shape_[0], shape_[1], 1)};
    std::array corners{0, 1, 2, 3};
    const std::int64_t count = 2 + below(2);
    for (std::int64_t i = 0; i < count; ++i) {
      std::swap(corners[i], corners[i + below(std::ssize(corners) - i)]);
      const std::int64_t top = offset(0, corners[i] / 2 == 1);
      const std::int64_t left = offset(1, corners[i] % 2 == 1);
      draw(below(std::ssize(images_.labels)), top, left, scene);
    }
    return scene;
  }

 private:
  void draw(std::int64_t image, std::int64_t top, std::int64_t left, Scene& scene) const {
    const std::uint8_t* pixel = &images_.pixels[image * element_count(images_.shape)];
    for (std::int64_t y = top; y < top + images_.shape[0]; ++y) {
      for (std::int64_t x = left; x < left + images_.shape[1]; ++x, ++pixel) {
        const std::int64_t position = y * shape_[1] + x;
        std::uint8_t* under = &scene.image.pixels[position * shape_[2]];
        if (*pixel >= kBright) scene.classes.pixels[position] = 1 + images_.labels[image];
        if (*pixel >= kBright || *pixel > *under) std::fill_n(under, shape_[2], *pixel);
      }
    }
  }

  IdxSplit images_;
  Shape shape_;
  Split split_;
};

}  // namespace

Sequences read_scenes(const std::filesystem::path& path, const SequenceSelection& selection) {
  selection.refuse_reshaping(path, "scenes are composed at the size of the network's input");
  const Shape shape = selection.image_shape();
  IdxSplit images =
      read_idx_split(path, selection.split, UINT8_MAX, [&](const Shape& found, const std::string& where) {
        const bool grey = found.size() == 2 || (found.size() == 3 && found[2] == 1);
        if (grey && element_count(found) > 0 && found[0] <= shape[0] && found[1] <= shape[1]) return;
        fail("{}: an image is [{}], but scenes need grey images that fit the network's input of {} x {}",
             where, fmt::join(found, ", "), shape[0], shape[1]);
      });
  const int classes = std::ranges::max(images.labels) + 2;
  if (classes > selection.classes) {
    fail("{}: its scenes have {} classes with the background, but the model has {}", path.string(), classes,
         selection.classes);
  }
  const std::size_t count = selection.count_of(images.labels.size());
  const auto composer = std::make_shared<const Composer>(std::move(images), shape, selection.split);

  Sequences data = shown_at_every_step("synthetic scenes of two or three images", path, selection, count,
                                       [composer, steps = selection.preprocessing](std::size_t sample) {
                                         return steps.normalized(composer->compose(sample).image);
                                       });
  const spiking::Extent map = selection.label_extent;
  data.maps = {map.positions(), classes, [composer, map](std::size_t sample, std::span<std::int32_t> labels) {
                 const Image scaled =
                     resized_by_nearest(composer->compose(sample).classes, map.height, map.width);
                 std::ranges::copy(scaled.pixels, labels.begin());
               }};
  return data;
}

}  // namespace fxsim::workloads
