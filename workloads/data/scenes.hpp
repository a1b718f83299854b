/// Synthetic scenes for segmentation, each composed of two or three images from a split of IDX files.
///
/// The images lie towards different corners, and a later one's bright pixels cover what is under them. A
/// bright pixel's class is 1 + its image's label; the rest are background, class 0. A scene depends only on
/// its split and its number.
#pragma once

#include "workloads/data/sequences.hpp"

namespace fxsim::workloads {

/// As many scenes as the split has images.
[[nodiscard]] Sequences read_scenes(const std::filesystem::path& path, const SequenceSelection& selection);

}  // namespace fxsim::workloads
