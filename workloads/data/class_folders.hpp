/// A folder of files for each class, with or without train/ and test/ above them, in any letter case. val/
/// is the test split if test/ has no classes, as in ImageNet.
///
/// If every folder's name is a number, that is its label. Otherwise the labels follow the order of the names.
/// Samples take turns among the classes, so that the first few cover them all.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "workloads/data/folders.hpp"
#include "workloads/data/samples.hpp"

namespace fxsim::workloads {

struct LabelledFile {
  std::filesystem::path path;
  std::int32_t label = 0;
};

/// Which files to list.
struct ClassFiles {
  Extensions extensions;
  Split split{};
  /// Labels must be below this.
  std::int64_t classes = 0;
  std::int64_t limit = 0;  ///< The first so many; 0 takes them all.
  /// If set, keeps a part of one class's files.
  std::function<void(Paths&)> narrow{};
};

/// The splits that hold such files.
[[nodiscard]] std::vector<Split> splits_with(const std::filesystem::path& root, const Extensions& extensions);
[[nodiscard]] std::vector<LabelledFile> list_class_files(const std::filesystem::path& root,
                                                         const ClassFiles& wanted);

/// PNG and JPEG files. Empty if `path` is not this kind of data.
[[nodiscard]] std::vector<Split> class_folders_splits(const std::filesystem::path& path);
[[nodiscard]] Samples read_class_folders(const std::filesystem::path& path, const Selection& selection);

}  // namespace fxsim::workloads
