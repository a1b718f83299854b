#include "workloads/data/class_folders.hpp"

#include <stb_image.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace fxsim::workloads {
namespace {

namespace fs = std::filesystem;

bool is_folder(const fs::directory_entry& entry) { return entry.is_directory(); }

bool is_image(const fs::directory_entry& entry) {
  const std::string extension = lower_case(entry.path().extension().string());
  return extension == ".png" || extension == ".jpg" || extension == ".jpeg";
}

/// In the order of their names, without the hidden ones.
std::vector<fs::path> entries_of(const fs::path& folder, bool (*wanted)(const fs::directory_entry&)) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().string().starts_with('.') && wanted(entry)) paths.push_back(entry.path());
  }
  if (error) fail("{}: cannot be read: {}", folder.string(), error.message());
  std::ranges::sort(paths);
  return paths;
}

fs::path folder_of(const fs::path& root, Split split) {
  return split == Split::whole ? root : root / (split == Split::train ? "train" : "test");
}

std::optional<std::int64_t> as_number(const std::string& name) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (error != std::errc() || end != name.data() + name.size()) return std::nullopt;
  return number;
}

/// Over all splits, so that a class that one of them lacks does not shift the labels of the rest.
std::map<std::string, std::int64_t> labels_by_name(const fs::path& root) {
  std::set<std::string> names;
  for (const Split split : class_folders_splits(root)) {
    for (const fs::path& folder : entries_of(folder_of(root, split), is_folder))
      names.insert(folder.filename());
  }
  const bool numbered =
      std::ranges::all_of(names, [](const auto& name) { return as_number(name).has_value(); });
  std::map<std::string, std::int64_t> labels;
  for (const std::string& name : names)
    labels.emplace(name, numbered ? *as_number(name) : std::ssize(labels));
  return labels;
}

struct ImageFile {
  std::size_t turn = 0;  ///< Its place in its own folder.
  std::int32_t label = 0;
  fs::path path;
};

std::vector<ImageFile> list_images(const fs::path& root, const Selection& selection) {
  const auto labels = labels_by_name(root);
  std::vector<ImageFile> files;
  for (const fs::path& folder : entries_of(folder_of(root, selection.split), is_folder)) {
    const std::int64_t label = labels.at(folder.filename());
    if (label >= selection.task.classes) {
      fail("{}: this folder is class {}, but the model's classes are 0 to {}", folder.string(), label,
           selection.task.classes - 1);
    }
    std::size_t turn = 0;
    for (const fs::path& path : entries_of(folder, is_image)) {
      files.push_back({turn++, static_cast<std::int32_t>(label), path});
    }
  }
  std::ranges::stable_sort(files, {}, &ImageFile::turn);
  return files;
}

/// Converts to the task's number of channels.
void append_image(const fs::path& path, const ImageTask& task, std::vector<float>& inputs) {
  const MappedFile file(path);
  const auto* bytes = reinterpret_cast<const stbi_uc*>(file.bytes().data());
  const auto size =
      static_cast<int>(std::min<std::size_t>(file.bytes().size(), std::numeric_limits<int>::max()));
  int width = 0;
  int height = 0;
  int channels = 0;
  if (stbi_info_from_memory(bytes, size, &width, &height, &channels) == 0) {
    fail("{}: header: not a PNG or JPEG image that can be read", path.string());
  }
  check_image_shape({height, width, task.channels}, task, path.string());
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load_from_memory(bytes, size, &width, &height, &channels, static_cast<int>(task.channels)),
      stbi_image_free);
  if (!pixels) fail("{}: pixel data: the image is truncated or corrupt", path.string());
  std::transform(pixels.get(), pixels.get() + element_count(task.image_shape()), std::back_inserter(inputs),
                 pixel_value);
}

}  // namespace

std::vector<Split> class_folders_splits(const fs::path& path) {
  if (!fs::is_directory(path)) return {};
  const auto holds_images = [&](Split split) {
    const fs::path folder = folder_of(path, split);
    return fs::is_directory(folder) &&
           std::ranges::any_of(entries_of(folder, is_folder),
                               [](const auto& each) { return !entries_of(each, is_image).empty(); });
  };
  std::vector<Split> splits;
  for (const Split split : {Split::train, Split::test}) {
    if (holds_images(split)) splits.push_back(split);
  }
  // A train folder is never a class, even if it holds images itself.
  const bool divided = !splits.empty() || fs::exists(folder_of(path, Split::train));
  if (!divided && holds_images(Split::whole)) splits.push_back(Split::whole);
  return splits;
}

Samples read_class_folders(const fs::path& path, const Selection& selection) {
  std::vector<ImageFile> files = list_images(path, selection);
  Samples samples{.count = selection.count_of(std::ssize(files))};
  files.resize(samples.count);
  for (const ImageFile& file : files) {
    append_image(file.path, selection.task, samples.inputs);
    samples.labels.push_back(file.label);
  }
  return samples;
}

}  // namespace fxsim::workloads
