/// A folder of IDX files as MNIST comes: train-images-idx3-ubyte, train-labels-idx1-ubyte and their t10k-
/// twins. A name may have a dot before idx, and a file may be gzipped.
#pragma once

#include <filesystem>
#include <vector>

#include "workloads/data/samples.hpp"

namespace fxsim::workloads {

/// Empty if `path` is not this kind of data.
[[nodiscard]] std::vector<Split> idx_splits(const std::filesystem::path& path);
[[nodiscard]] Samples read_idx(const std::filesystem::path& path, const Selection& selection);

}  // namespace fxsim::workloads
