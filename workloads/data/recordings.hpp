/// What the readers of event recordings share.
#pragma once

#include "workloads/data/class_folders.hpp"
#include "workloads/data/sequences.hpp"

namespace fxsim::workloads {

/// Fails unless the network takes two channels, or `sensor` flattened, and with no preprocessing.
void check_event_selection(const std::filesystem::path& path, const SequenceSelection& selection,
                           spiking::Extent sensor);

/// Fills a sample's frames from its file.
using Binner = void (*)(const std::filesystem::path&, const SequenceSelection&, std::span<float>);

[[nodiscard]] Sequences recordings(std::string description, std::vector<LabelledFile> files,
                                   const SequenceSelection& selection, Binner bin);

}  // namespace fxsim::workloads
