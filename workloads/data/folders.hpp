/// The entries of a folder, in the order of their names and without the hidden ones.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace fxsim::workloads {

/// Lower case, with the dot.
using Extensions = std::vector<std::string>;
using Paths = std::vector<std::filesystem::path>;

[[nodiscard]] Paths files_of(const std::filesystem::path& folder, const Extensions& extensions);
/// None if `folder` is no folder.
[[nodiscard]] Paths folders_of(const std::filesystem::path& folder);
/// `folder / relative`, in the letter case in which it exists, if it does.
[[nodiscard]] std::filesystem::path in_any_case(std::filesystem::path folder,
                                                const std::filesystem::path& relative);

}  // namespace fxsim::workloads
