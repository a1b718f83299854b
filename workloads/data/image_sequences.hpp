/// Images as the input of a spiking network: each is shown at every step.
#pragma once

#include "workloads/data/sequences.hpp"

namespace fxsim::workloads {

/// Gives a sample's image as Preprocessing::normalized does.
using ImageReader = std::function<std::vector<float>(std::size_t)>;

/// Without labels. `what` starts the description, and `path` is for messages.
[[nodiscard]] Sequences shown_at_every_step(std::string_view what, const std::filesystem::path& path,
                                            const SequenceSelection& selection, std::size_t count,
                                            ImageReader read);

/// IDX files or class folders, with a class for each image.
[[nodiscard]] Sequences read_images(const std::filesystem::path& path, const SequenceSelection& selection);

}  // namespace fxsim::workloads
