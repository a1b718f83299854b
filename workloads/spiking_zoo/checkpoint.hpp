/// A spiking model's weights, as a PyTorch state dict in a safetensors file.
#pragma once

#include <filesystem>
#include <ostream>

#include "workloads/spiking_zoo/zoo.hpp"

namespace fxsim::workloads::spiking {

struct Checkpoint {
  Blueprint blueprint;
  Weights weights{};
};

/// The file sets the number of classes, and whether there are projections and a second head. Fails unless it
/// then holds exactly the model's parameters, all finite. "module." in a name, which wrappers add, and counts
/// of batches are passed over.
[[nodiscard]] Checkpoint read_checkpoint(const std::filesystem::path& path, ZooModel model);

/// `record` says how they were made.
void write_checkpoint(std::ostream& out, const Checkpoint& checkpoint, const std::string& record);

}  // namespace fxsim::workloads::spiking
