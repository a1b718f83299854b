/// A .safetensors file with `inputs`, [samples, ...image], and perhaps `labels`, [samples].
#pragma once

#include <filesystem>
#include <vector>

#include "workloads/data/samples.hpp"

namespace fxsim::workloads {

/// Empty if `path` is not this kind of data.
[[nodiscard]] std::vector<Split> tensor_file_splits(const std::filesystem::path& path);
[[nodiscard]] Samples read_tensor_file(const std::filesystem::path& path, const Selection& selection);

}  // namespace fxsim::workloads
