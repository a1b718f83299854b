#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "support/fields.hpp"
#include "workloads/numerics.hpp"

namespace fxsim::workloads {

enum class Schedule { constant, cosine };

/// How a network is trained: cross-entropy and AdamW, with these settings. The defaults are the tuned recipe.
struct Recipe {
  int epochs = 8;
  std::int64_t train_samples = 0;
  std::int64_t batch_size = 128;
  double learning_rate = 1e-3;
  Schedule schedule = Schedule::cosine;
  double weight_decay = 0.05;
  double embedding_std = 0.2;
  double range_penalty = 0.1;
  int max_shift = 0;
  std::uint32_t seed = 1;
};

/// The keys of a weights file, and the flags of `train`.
[[nodiscard]] Fields fields_of(Recipe& recipe);

/// What `--recipe` names: the settings that the other flags start from.
struct Preset {
  Recipe recipe{};
  Numerics numerics{};
};

[[nodiscard]] const std::map<std::string, Preset>& presets();

/// The rate for step `step` (from 0) of `steps`.
[[nodiscard]] double learning_rate_at(const Recipe& recipe, std::int64_t step, std::int64_t steps);

}  // namespace fxsim::workloads
