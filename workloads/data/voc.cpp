#include "workloads/data/voc.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <map>
#include <memory>
#include <sstream>

#include "support/files.hpp"
#include "support/text.hpp"
#include "traces/confusion.hpp"
#include "workloads/data/class_image.hpp"
#include "workloads/data/folders.hpp"
#include "workloads/data/image_sequences.hpp"

namespace fxsim::workloads {
namespace {

namespace fs = std::filesystem;

constexpr const char* kImages = "JPEGImages";
constexpr const char* kClasses = "SegmentationClass";
/// Marks the outlines of objects, and those that are hard to label.
constexpr std::uint8_t kVoid = 255;

std::optional<fs::path> find_root(const fs::path& path) {
  for (const char* below : {"", "VOC2012", "VOCdevkit/VOC2012"}) {
    fs::path root = in_any_case(path, below);
    if (fs::is_directory(in_any_case(root, kImages))) return root;
  }
  return std::nullopt;
}

fs::path list_of(const fs::path& root, Split split) {
  return in_any_case(root,
                     fs::path("ImageSets/Segmentation") / (split == Split::train ? "train.txt" : "val.txt"));
}

/// A folder's files by their names, in any letter case and with or without the extension.
class FileIndex {
 public:
  FileIndex(fs::path folder, const Extensions& extensions)
      : folder_(std::move(folder)), extension_(extensions.front()) {
    for (fs::path& file : files_of(folder_, extensions))
      files_[lower_case(file.stem().string())] = std::move(file);
  }

  [[nodiscard]] const fs::path& at(const std::string& name, const std::string& where) const {
    auto found = files_.find(lower_case(name));
    if (found == files_.end()) found = files_.find(lower_case(fs::path(name).stem().string()));
    if (found == files_.end())
      fail("{}: there is no {} in {}", where, quote(name + extension_), folder_.string());
    return found->second;
  }

 private:
  fs::path folder_;
  std::string extension_;
  std::map<std::string, fs::path> files_;
};

struct Sample {
  fs::path image;
  fs::path classes;
};

std::vector<Sample> list_samples(const fs::path& root, const SequenceSelection& selection) {
  const FileIndex images(in_any_case(root, kImages), {".jpg", ".jpeg"});
  const FileIndex classes(in_any_case(root, kClasses), {".png"});
  const std::string list = list_of(root, selection.split).string();
  std::istringstream lines(plain_text(MappedFile(list).bytes(), list));
  std::vector<Sample> samples;
  std::string name;
  for (int line = 1; samples.size() < selection.count_of(SIZE_MAX) && std::getline(lines, name); ++line) {
    boost::trim(name);
    if (name.empty()) continue;
    const std::string where = fmt::format("{}: line {}", list, line);
    samples.push_back({images.at(name, where), classes.at(name, where)});
  }
  if (samples.empty()) fail("{}: it names no images", list);
  return samples;
}

/// The height and width at which an image just fits the input.
std::vector<std::int64_t> fitted(const Shape& image, const Shape& input) {
  const auto real = [](std::int64_t size) { return static_cast<double>(size); };
  const double scale = std::min(real(input[0]) / real(image[0]), real(input[1]) / real(image[1]));
  const auto side = [&](std::size_t axis) {
    return std::max<std::int64_t>(1, std::llround(real(image[axis]) * scale));
  };
  return {side(0), side(1)};
}

/// Values in rows of `width` positions, in the top left corner of `shape`.
template <class Element>
std::vector<Element> padded(const std::vector<Element>& values, std::int64_t width, const Shape& shape,
                            Element fill) {
  std::vector<Element> out(element_count(shape), fill);
  const std::int64_t line = width * shape[2];
  for (std::int64_t y = 0; y < std::ssize(values) / line; ++y)
    std::copy_n(&values[y * line], line, &out[y * shape[1] * shape[2]]);
  return out;
}

std::vector<float> read_input(const Sample& sample, const SequenceSelection& selection) {
  const Shape input = selection.image_shape();
  Preprocessing steps = selection.preprocessing;
  Image image =
      read_image(sample.image, input[2], [&](const Shape& shape) { steps.resize = fitted(shape, input); });
  image = steps.reshaped(std::move(image), sample.image.string());
  return padded(steps.normalized(image), image.width, input, 0.0F);
}

Image read_classes(const Sample& sample, std::int64_t classes) {
  const Shape photo = read_image_size(sample.image);
  Image image = read_class_image(sample.classes, [&](const Shape& shape) {
    if (shape[0] == photo[0] && shape[1] == photo[1]) return;
    fail("{}: header: it is {} x {}, but {} is {} x {}", sample.classes.string(), shape[0], shape[1],
         sample.image.string(), photo[0], photo[1]);
  });
  const auto bad =
      std::ranges::find_if(image.pixels, [=](std::uint8_t c) { return c >= classes && c != kVoid; });
  if (bad != image.pixels.end()) {
    const std::int64_t index = bad - image.pixels.begin();
    fail("{}: row {}, column {}: the class is {}, but the model's classes are 0 to {}, and {} is ignored",
         sample.classes.string(), index / image.width, index % image.width, *bad, classes - 1, kVoid);
  }
  return image;
}

void read_map(const Sample& sample, const SequenceSelection& selection, std::span<std::int32_t> labels) {
  const Shape input{selection.image_shape()[0], selection.image_shape()[1], 1};
  Image image = read_classes(sample, selection.classes);
  const std::vector<std::int64_t> size = fitted({image.height, image.width}, input);
  image = {input[0], input[1], 1,
           padded(resized_by_nearest(image, size[0], size[1]).pixels, size[1], input, kVoid)};
  image = resized_by_nearest(image, selection.label_extent.height, selection.label_extent.width);
  std::ranges::transform(image.pixels, labels.begin(),
                         [](std::uint8_t c) { return c == kVoid ? traces::kIgnoredLabel : c; });
}

}  // namespace

std::vector<Split> voc_splits(const fs::path& path) {
  const std::optional<fs::path> root = find_root(path);
  if (!root) return {};
  std::vector<Split> splits;
  for (const Split split : {Split::train, Split::test}) {
    if (fs::exists(list_of(*root, split))) splits.push_back(split);
  }
  if (splits.empty())
    fail("{}: is missing; Pascal VOC lists its images there", list_of(*root, Split::test).string());
  return splits;
}

Sequences read_voc(const fs::path& path, const SequenceSelection& selection) {
  if (!selection.wants_maps())
    fail("{}: Pascal VOC has a class for each pixel, but the network gives one for a sample", path.string());
  selection.refuse_reshaping(path, "Pascal VOC's images are fitted to the network's input");
  const auto samples =
      std::make_shared<const std::vector<Sample>>(list_samples(find_root(path).value_or(path), selection));
  Sequences data = shown_at_every_step(
      "Pascal VOC's images, resized and padded", path, selection, samples->size(),
      [samples, selection](std::size_t sample) { return read_input((*samples)[sample], selection); });
  data.maps = {selection.label_extent.positions(),
               static_cast<int>(std::min<std::int64_t>(selection.classes, kVoid)),
               [samples, selection](std::size_t sample, std::span<std::int32_t> labels) {
                 read_map((*samples)[sample], selection, labels);
               }};
  return data;
}

}  // namespace fxsim::workloads
