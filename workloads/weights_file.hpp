/// A weights file is safetensors: each parameter in F32 under its own name, and as metadata a JSON record of
/// how they were trained.
#pragma once

#include <filesystem>
#include <ostream>
#include <string>

#include "workloads/model.hpp"
#include "workloads/recipe.hpp"

namespace fxsim::workloads {

struct TrainingRecord {
  std::string model;
  bool in_float = false;
  Numerics numerics{};
  Recipe recipe{};
  double v_max = 0;
};

[[nodiscard]] OrderedJson to_json(TrainingRecord record);

struct WeightsFile {
  TrainingRecord record;
  Weights weights;
};

void write_weights(std::ostream& out, const TrainingRecord& record, const Model& model);

/// Fails unless the file holds exactly the parameters of `network`, all finite.
[[nodiscard]] WeightsFile read_weights(const std::filesystem::path& path, const Network& network);

}  // namespace fxsim::workloads
