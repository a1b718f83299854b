/// Pascal VOC's segmentation data: JPEGImages, SegmentationClass, and train.txt and val.txt in
/// ImageSets/Segmentation. The path is that folder, or VOCdevkit or the folder above it for VOC2012.
///
/// An image is resized, keeping its aspect, to fill the height or the width of the network's input. Below it
/// or to its right the input is 0, and the labels are ignored.
#pragma once

#include "workloads/data/sequences.hpp"

namespace fxsim::workloads {

/// Empty if `path` is not this kind of data. The test split is val.txt.
[[nodiscard]] std::vector<Split> voc_splits(const std::filesystem::path& path);
/// A missing file fails at once, and a damaged one when it is read.
[[nodiscard]] Sequences read_voc(const std::filesystem::path& path, const SequenceSelection& selection);

}  // namespace fxsim::workloads
