/// A folder for each class, of PNG and JPEG files, with or without train/ and test/ above them.
///
/// If every folder's name is a number, that is its label. Otherwise the labels follow the order of the names.
/// Samples take turns among the classes, so that the first few cover them all.
#pragma once

#include <filesystem>
#include <vector>

#include "workloads/data/samples.hpp"

namespace fxsim::workloads {

/// Empty if `path` is not this kind of data.
[[nodiscard]] std::vector<Split> class_folders_splits(const std::filesystem::path& path);
[[nodiscard]] Samples read_class_folders(const std::filesystem::path& path, const Selection& selection);

}  // namespace fxsim::workloads
