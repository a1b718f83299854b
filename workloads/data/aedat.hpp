/// Class folders of AEDAT 2.0 recordings from a DVS128, as CIFAR10-DVS comes: lines that start with #, and
/// then for each event a big-endian address and time of 32 bits each.
///
/// The frames are those of SpikingJelly's CIFAR10DVS with split_by='number': each step counts an equal share
/// of the events, and the last step also the remainder. They are resized to the network's input.
#pragma once

#include "workloads/data/sequences.hpp"

namespace fxsim::workloads {

/// Empty if `path` is not this kind of data. With no train/ and test/, the first nine tenths of each class's
/// files are the training split.
[[nodiscard]] std::vector<Split> aedat_splits(const std::filesystem::path& path);
/// A damaged recording fails when it is read.
[[nodiscard]] Sequences read_aedat(const std::filesystem::path& path, const SequenceSelection& selection);

}  // namespace fxsim::workloads
