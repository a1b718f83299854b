#include "workloads/recipe.hpp"

#include <cmath>
#include <limits>
#include <numbers>

namespace fxsim::workloads {

Fields fields_of(Recipe& recipe) {
  return {
      field::integer("epochs", recipe.epochs, 1, 10'000, "Passes over the training images."),
      field::integer("train_samples", recipe.train_samples, 0, 1'000'000'000,
                     "Train on the first so many images; 0 takes them all."),
      field::integer("batch_size", recipe.batch_size, 1, 4096, "Images in a step."),
      field::number("learning_rate", recipe.learning_rate, 0, 1, "AdamW's rate, at its highest."),
      field::choice("schedule", recipe.schedule, {"constant", "cosine"},
                    "The rate over time; cosine starts with a 5% warm-up."),
      field::number("weight_decay", recipe.weight_decay, 0, 1, "AdamW's decay, of every parameter."),
      field::number("embedding_std", recipe.embedding_std, 0, 16,
                    "Standard deviation of the initial position embeddings."),
      field::number("range_penalty", recipe.range_penalty, 0, 1000,
                    "Weight in the loss of activations in the outer quarter of their range."),
      field::integer("max_shift", recipe.max_shift, 0, 8,
                     "Move each training image at random, by up to so many pixels on each axis."),
      field::integer("seed", recipe.seed, 0, std::numeric_limits<std::uint32_t>::max(),
                     "Seeds the initial weights, and the order and shifts of the images."),
  };
}

const std::map<std::string, Preset>& presets() {
  constexpr Recipe kPlain{.epochs = 3,
                          .train_samples = 20'000,
                          .schedule = Schedule::constant,
                          .weight_decay = 0.01,
                          .embedding_std = 0.02,
                          .range_penalty = 0};
  constexpr Recipe kLong{.epochs = 16, .learning_rate = 3e-3, .max_shift = 1};
  // The projection does not bound attention scores, so a recipe with no range penalty must give them room.
  static const std::map<std::string, Preset> kPresets = {
      {"tuned", {}}, {"long", {kLong}}, {"plain", {kPlain, {.score_headroom = 3}}}};
  return kPresets;
}

double learning_rate_at(const Recipe& recipe, std::int64_t step, std::int64_t steps) {
  if (recipe.schedule == Schedule::constant) return recipe.learning_rate;
  constexpr double kWarmUp = 0.05;
  // Taken at the middle of a step, so that neither the first rate nor the last is zero.
  const double progress = (static_cast<double>(step) + 0.5) / static_cast<double>(steps);
  if (progress < kWarmUp) return recipe.learning_rate * progress / kWarmUp;
  return recipe.learning_rate * (1 + std::cos(std::numbers::pi * (progress - kWarmUp) / (1 - kWarmUp))) / 2;
}

}  // namespace fxsim::workloads
