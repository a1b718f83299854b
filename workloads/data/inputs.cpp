#include "workloads/data/inputs.hpp"

#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "workloads/data/class_folders.hpp"
#include "workloads/data/idx.hpp"
#include "workloads/data/tensor_file.hpp"
#include "workloads/stored_values.hpp"

namespace fxsim::workloads {
namespace {

namespace fs = std::filesystem;

bool is_channel_count(std::int64_t size) { return size == 1 || size == 3; }

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// How the model takes an image: [C, H, W], [H, W, C], or grey as [H, W] or all in one row.
struct ImageLayout {
  Shape shape;
  bool channels_first = false;
  std::int64_t channels = 1;

  ImageLayout(Shape model, const fs::path& data, bool channels_last = false) : shape(std::move(model)) {
    if (shape.size() == 3 && channels_last) {
      channels = shape[2];
    } else if (shape.size() == 3 && (is_channel_count(shape[0]) || is_channel_count(shape[2]))) {
      channels_first = is_channel_count(shape[0]);
      channels = channels_first ? shape[0] : shape[2];
    } else if (shape.size() > 2) {
      fail(
          "{}: holds images, but the model takes [{}], which is no grey or RGB image; give a .safetensors "
          "file",
          data.string(), fmt::join(shape, ", "));
    }
  }

  [[nodiscard]] std::vector<float> prepare(Image image, const Preprocessing& steps,
                                           const std::string& where) const {
    image = steps.reshaped(std::move(image), where);
    const Shape found = channels_first ? Shape{channels, image.height, image.width}
                                       : Shape{image.height, image.width, channels};
    if (without_ones(found) != without_ones(shape) && without_ones(shape) != Shape{element_count(found)}) {
      fail("{}: the image is {} x {}{}, but the model takes [{}]; set --resize and --crop to match", where,
           image.height, image.width, steps.reshapes() ? " once prepared" : "", fmt::join(shape, ", "));
    }
    std::vector<float> values = steps.normalized(image);
    if (!channels_first) return values;
    std::vector<float> planes(values.size());
    const std::size_t area = image.height * image.width;
    for (std::size_t i = 0; i < area; ++i) {
      for (std::int64_t c = 0; c < channels; ++c) planes[c * area + i] = values[i * channels + c];
    }
    return planes;
  }

  [[nodiscard]] std::int64_t height() const { return shape.size() == 1 ? 1 : shape[channels_first ? 1 : 0]; }

  /// A stored shape, with the grey forms [1, height, width] and [height * width] as [height, width].
  [[nodiscard]] Shape unflattened(const Shape& stored) const {
    if (channels != 1) return stored;
    if (stored == Shape{element_count(shape)}) return {height(), stored[0] / height()};
    return stored.size() == 3 && stored[0] == 1 && stored[2] != 1 ? Shape{stored[1], stored[2]} : stored;
  }

  /// From pixels that are stored with `stored` channels.
  [[nodiscard]] Image image_of(std::int64_t height, std::int64_t width, std::int64_t stored,
                               const std::function<std::uint8_t(std::int64_t, std::int64_t)>& pixel) const {
    Image image{height, width, channels};
    for (std::int64_t i = 0; i < height * width; ++i) {
      for (std::int64_t c = 0; c < channels; ++c) image.pixels.push_back(pixel(i, c % stored));
    }
    return image;
  }
};

std::size_t count_of(const InputSelection& selection, std::size_t available) {
  return Selection{.limit = selection.limit}.count_of(static_cast<std::int64_t>(available));
}

Inputs read_image_files(std::vector<fs::path> files, const fs::path& root, const InputSelection& selection) {
  files.resize(count_of(selection, files.size()));
  std::ranges::for_each(files, check_image_name);
  const std::size_t count = files.size();
  return {
      .count = count,
      .read = [paths = std::move(files), layout = ImageLayout(selection.shape, root, selection.channels_last),
               steps = selection.preprocessing](std::size_t sample) {
        return layout.prepare(read_image(paths[sample], layout.channels, [](const Shape&) {}), steps,
                              paths[sample].string());
      }};
}

Inputs read_classes(const fs::path& path, const InputSelection& selection) {
  const std::vector<LabelledFile> files =
      list_class_files(path, {image_extensions(), selection.split, selection.classes, selection.limit});
  std::vector<fs::path> paths(files.size());
  std::ranges::transform(files, paths.begin(), &LabelledFile::path);
  Inputs inputs = read_image_files(std::move(paths), path, selection);
  for (std::size_t i = 0; i < inputs.count; ++i) inputs.labels.push_back(files[i].label);
  return inputs;
}

Inputs read_plain_folder(const fs::path& path, const InputSelection& selection) {
  return read_image_files(files_of(path, image_extensions()), path, selection);
}

Inputs read_idx_inputs(const fs::path& path, const InputSelection& selection) {
  const ImageLayout layout(selection.shape, path, selection.channels_last);
  const auto check = [&](const Shape& stored, const std::string& where) {
    const Shape shape = layout.unflattened(stored);
    const bool fits =
        shape.size() == 2 || (shape.size() == 3 && (shape[2] == 1 || shape[2] == layout.channels));
    constexpr std::int64_t kLongestSide = 1 << 14;
    if (!fits || std::ranges::min(shape) == 0 || std::ranges::max(shape) > kLongestSide) {
      fail("{}: a sample is [{}], which is no image for a model that takes [{}]", where,
           fmt::join(stored, ", "), fmt::join(selection.shape, ", "));
    }
  };
  const auto data =
      std::make_shared<IdxSplit>(read_idx_split(path, selection.split, selection.classes, check));
  data->shape = layout.unflattened(data->shape);
  const std::size_t count = count_of(selection, data->labels.size());
  return {count,
          {data->labels.data(), data->labels.data() + count},
          [data, layout, steps = selection.preprocessing, where = path.string()](std::size_t sample) {
            const std::int64_t stored = data->shape.size() == 3 ? data->shape[2] : 1;
            const std::uint8_t* pixels = &data->pixels[sample * element_count(data->shape)];
            const auto pixel = [=](std::int64_t i, std::int64_t c) { return pixels[i * stored + c]; };
            return layout.prepare(layout.image_of(data->shape[0], data->shape[1], stored, pixel), steps,
                                  where);
          }};
}

Inputs read_tensor_inputs(const fs::path& path, const InputSelection& selection) {
  const traces::SafetensorsFile file(path);
  const traces::StoredTensor& stored = file.at("inputs");
  if (stored.shape.empty() || stored.count == 0) fail("{}: there are no samples", stored.where);
  const Shape shape(stored.shape.begin() + 1, stored.shape.end());
  const std::size_t size = element_count(shape);
  if (without_ones(shape) != without_ones(selection.shape) &&
      without_ones(selection.shape) != Shape{element_count(shape)}) {
    fail("{}: is {}, but the model takes [samples, {}]", stored.where, traces::to_text(stored.shape),
         fmt::join(selection.shape, ", "));
  }
  const Preprocessing& steps = selection.preprocessing;
  if (steps.reshapes()) {
    fail("{}: is in the model's own layout already; --resize and --crop apply to image files", stored.where);
  }
  if (stored.dtype != "U8" && stored.is_integer()) {
    fail("{}: is {}; save 8-bit pixels as U8, or real values as F32 or F64", stored.where, stored.dtype);
  }
  const bool normalizes = steps.normalizes();
  if (stored.dtype != "U8" && normalizes) {
    fail("{}: is {}, which is taken as it is; --mean and --std apply to 8-bit pixels", stored.where,
         stored.dtype);
  }

  Inputs inputs{.count = count_of(selection, stored.shape[0])};
  if (file.tensors().contains("labels")) {
    inputs.labels =
        read_labels(file.at("labels"), static_cast<std::int64_t>(stored.shape[0]), selection.classes);
    inputs.labels.resize(inputs.count);
  }
  const ImageLayout layout(normalizes ? selection.shape : Shape{element_count(shape)}, path);
  inputs.read = [mapping = file.mapping(), stored, size, layout, steps](std::size_t sample) {
    if (stored.dtype != "U8") return finite_values(stored, size, sample * size);
    const std::int64_t area = static_cast<std::int64_t>(size) / layout.channels;
    const auto pixel = [&](std::int64_t i, std::int64_t c) {
      return stored.bytes[sample * size + (layout.channels_first ? c * area + i : i * layout.channels + c)];
    };
    return layout.prepare(layout.image_of(layout.height(), area / layout.height(), layout.channels, pixel),
                          steps, stored.where);
  };
  return inputs;
}

}  // namespace

std::vector<Split> plain_folder_splits(const fs::path& path) {
  if (!fs::is_directory(path) || files_of(path, image_extensions()).empty()) return {};
  return {Split::whole};
}

InputSet::InputSet(fs::path path)
    : DataPath(std::move(path),
               {{tensor_file_splits, read_tensor_inputs},
                {idx_splits, read_idx_inputs},
                {class_folders_splits, read_classes},
                {plain_folder_splits, read_plain_folder}},
               "a folder of PNG or JPEG images or of class folders of them, a folder of IDX files, or a "
               ".safetensors file") {}

Inputs InputSet::read(const InputSelection& selection) const {
  return read_split(selection, "training split",
                    "test split (t10k-* files, or a test or val folder of class folders)");
}

}  // namespace fxsim::workloads
