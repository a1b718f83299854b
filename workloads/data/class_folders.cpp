#include "workloads/data/class_folders.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <set>

#include "support/error.hpp"
#include "workloads/data/image.hpp"

namespace fxsim::workloads {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const fs::path& root, Split split) {
  if (split == Split::whole) return root;
  if (split == Split::train) return in_any_case(root, "train");
  const fs::path test = in_any_case(root, "test");
  return folders_of(test).empty() ? in_any_case(root, "val") : test;
}

/// Judges by the first few class folders that are not empty, since ImageNet's hold a million files.
bool holds_files(const fs::path& folder, const Extensions& extensions) {
  constexpr int kMostTried = 32;
  int tried = 0;
  for (const fs::path& each : folders_of(folder)) {
    if (!files_of(each, extensions).empty()) return true;
    if (!fs::is_empty(each) && ++tried == kMostTried) break;
  }
  return false;
}

std::optional<std::int64_t> as_number(const std::string& name) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (error != std::errc() || end != name.data() + name.size()) return std::nullopt;
  return number;
}

/// Over all splits, so that a class that one of them lacks does not shift the labels of the rest.
std::map<std::string, std::int64_t> labels_by_name(const fs::path& root, const Extensions& extensions) {
  std::set<std::string> names;
  for (const Split split : splits_with(root, extensions)) {
    for (const fs::path& folder : folders_of(folder_of(root, split))) names.insert(folder.filename());
  }
  const bool numbered =
      std::ranges::all_of(names, [](const auto& name) { return as_number(name).has_value(); });
  std::map<std::string, std::int64_t> labels;
  for (const std::string& name : names)
    labels.emplace(name, numbered ? *as_number(name) : std::ssize(labels));
  return labels;
}

}  // namespace

std::vector<Split> splits_with(const fs::path& root, const Extensions& extensions) {
  if (!fs::is_directory(root)) return {};
  std::vector<Split> splits;
  for (const Split split : {Split::train, Split::test}) {
    if (holds_files(folder_of(root, split), extensions)) splits.push_back(split);
  }
  // A train folder is never a class, even if it holds files itself.
  const bool divided = !splits.empty() || fs::exists(folder_of(root, Split::train));
  if (!divided && holds_files(root, extensions)) splits.push_back(Split::whole);
  return splits;
}

std::vector<LabelledFile> list_class_files(const fs::path& root, const ClassFiles& wanted) {
  const auto labels = labels_by_name(root, wanted.extensions);
  std::multimap<std::size_t, LabelledFile> by_turn;
  for (const fs::path& folder : folders_of(folder_of(root, wanted.split))) {
    const std::int64_t label = labels.at(folder.filename());
    if (label >= wanted.classes) {
      fail("{}: this folder is class {}, but the model's classes are 0 to {}", folder.string(), label,
           wanted.classes - 1);
    }
    Paths paths = files_of(folder, wanted.extensions);
    if (wanted.narrow) wanted.narrow(paths);
    for (std::size_t turn = 0; turn < paths.size(); ++turn) {
      by_turn.emplace(turn, LabelledFile{std::move(paths[turn]), static_cast<std::int32_t>(label)});
      if (wanted.limit != 0 && std::ssize(by_turn) > wanted.limit) by_turn.erase(std::prev(by_turn.end()));
    }
  }
  std::vector<LabelledFile> files;
  files.reserve(by_turn.size());
  for (auto& entry : by_turn) files.push_back(std::move(entry.second));
  return files;
}

std::vector<Split> class_folders_splits(const fs::path& path) {
  return splits_with(path, image_extensions());
}

Samples read_class_folders(const fs::path& path, const Selection& selection) {
  const std::vector<LabelledFile> files =
      list_class_files(path, {image_extensions(), selection.split, selection.task.classes, selection.limit});
  Samples samples{.count = std::ssize(files)};
  for (const LabelledFile& file : files) {
    const Image image = read_image(file.path, selection.task.channels, [&](const Shape& shape) {
      check_image_shape(shape, selection.task, file.path.string());
    });
    std::ranges::transform(image.pixels, std::back_inserter(samples.inputs), pixel_value);
    samples.labels.push_back(file.label);
  }
  return samples;
}

}  // namespace fxsim::workloads
