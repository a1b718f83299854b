#include <catch2/catch.hpp>

#include "tests/workloads/fixtures.hpp"
#include "workloads/training/trainer.hpp"

namespace fxsim::workloads {
namespace {

Model trained(const Numerics& numerics, Arithmetic arithmetic, const Recipe& recipe, int images,
              int threads = 1) {
  Model model = test::uniform_model(numerics, 0);
  train(model, arithmetic, recipe, test::striped_samples(images, 1), threads, [](const Progress&) {});
  return model;
}

std::size_t parameter_count(const std::string& model) {
  std::size_t count = 0;
  for (const auto& [name, values] : test::uniform_model({}, 0, model).weights) count += values.size();
  return count;
}

}  // namespace

TEST_CASE("the transformers have the parameters of their pre-norm layers of width 64") {
  constexpr int kLayer = 4 * (64 * 64 + 64) + (64 * 128 + 128) + (128 * 64 + 64) + 2 * 128;
  constexpr int kEnds = (49 * 64 + 64) + 16 * 64 + 128 + (64 * 10 + 10);
  CHECK(parameter_count("lyapunov-vit") == kEnds + 4 * kLayer);
  CHECK(parameter_count("lyapunov-vit-12") == kEnds + 12 * kLayer);
}

TEST_CASE("the residual CNN has a stem, eight 3x3 convolutions, one shortcut and a classifier") {
  const auto conv = [](std::size_t in, std::size_t out) { return 9 * in * out + out; };
  CHECK(parameter_count("lyapunov-resnet") == conv(1, 16) + 4 * conv(16, 16) + conv(16, 32) +
                                                  3 * conv(32, 32) + (16 * 32 + 32) + 64 + (32 * 10 + 10));
}

TEST_CASE("a shift moves pixels across patches, and brings in zeros") {
  constexpr ImageTask kTask{.height = 2, .width = 4, .channels = 1, .patch = 2, .classes = 2};
  // 1 2 3 4
  // 5 6 7 8
  const auto shifted = [&](int down, int right) {
    std::vector<float> patches = {1, 2, 5, 6, 3, 4, 7, 8};
    shift_image(patches, kTask, down, right);
    return patches;
  };
  CHECK(shifted(0, 1) == std::vector<float>{0, 1, 0, 5, 2, 3, 6, 7});
  CHECK(shifted(-1, -1) == std::vector<float>{6, 7, 0, 0, 8, 0, 0, 0});
  CHECK(shifted(3, 0) == std::vector<float>(8, 0));
}

TEST_CASE("shifts change the weights, in the same way on any number of threads") {
  const auto weights = [](int max_shift, int threads) {
    // One step, so that the shifts are the only draws that differ.
    return trained({}, Arithmetic::fixed_point, {.epochs = 1, .batch_size = 16, .max_shift = max_shift}, 16,
                   threads)
        .weights;
  };
  const Weights shifted = weights(2, 1);
  CHECK((shifted == weights(2, 3)));
  CHECK((shifted != weights(0, 1)));
}

TEST_CASE("the cosine schedule warms up for 5% of the steps, then falls to zero") {
  const Recipe recipe{.learning_rate = 0.5};
  CHECK(learning_rate_at(recipe, 25'000, 1'000'000) == Approx(0.25).margin(1e-4));
  CHECK(learning_rate_at(recipe, 50'000, 1'000'000) == Approx(0.5).margin(1e-4));
  CHECK(learning_rate_at(recipe, 525'000, 1'000'000) == Approx(0.25).margin(1e-4));
  CHECK(learning_rate_at(recipe, 999'999, 1'000'000) == Approx(0).margin(1e-4));
  CHECK(learning_rate_at({.learning_rate = 0.5, .schedule = Schedule::constant}, 7, 10) == 0.5);
}

TEST_CASE("Vmax is 1.2 times the 99th percentile of the first state's energy") {
  // Image i is all i / 100, and the embedding averages a patch, so the image's energy is (i / 100)^2.
  Model model = test::uniform_model({}, 0);
  model.weights.at("embed.weight").assign(49 * 64, 1.0F / 49);
  Samples samples{101};
  for (int i = 100; i >= 0; --i)
    samples.inputs.insert(samples.inputs.end(), 784, static_cast<float>(i) / 100);
  CHECK(calibrate_v_max(model, samples, 1) == Approx(1.2 * 0.99 * 0.99).epsilon(1e-4));
}

TEST_CASE("a seed gives the same weights on any number of threads, and another seed gives others") {
  // The last batch, of 2, leaves shards empty.
  const auto weights = [](std::uint32_t seed, int threads) {
    return trained({}, Arithmetic::fixed_point, {.epochs = 1, .batch_size = 16, .seed = seed}, 34, threads)
        .weights;
  };
  const Weights first = weights(5, 1);
  CHECK((first == weights(5, 3)));
  CHECK((first != weights(6, 1)));
}

TEST_CASE("a model trained in float keeps its accuracy at 8 bits, and its energy within Vmax") {
  const Model model = trained({.bits = 8}, Arithmetic::floating_point, {.epochs = 2, .batch_size = 20}, 300);
  const Samples unseen = test::striped_samples(50, 2);
  const Evaluation in_float = evaluate(model, Arithmetic::floating_point, unseen, 1);
  const Evaluation quantized = evaluate(model, Arithmetic::fixed_point, unseen, 1);
  CHECK(in_float.tally.accuracy() > 0.9);
  CHECK(in_float.largest_energy <= model.v_max * (1 + 1e-5));
  CHECK(quantized.tally.accuracy() > 0.9);
  CHECK(quantized.largest_energy <= model.v_max);
}

TEST_CASE("the range penalty keeps activations from wrapping in a tight format") {
  const auto overflows = [](double penalty) {
    const Model model =
        trained({.int_bits = 2}, Arithmetic::fixed_point,
                {.epochs = 1, .batch_size = 4, .learning_rate = 1e-2, .range_penalty = penalty}, 200);
    return evaluate(model, Arithmetic::fixed_point, test::striped_samples(20, 2), 1).tally.overflows;
  };
  CHECK(10 * overflows(1) < overflows(0));
}

}  // namespace fxsim::workloads
