/// The parts of PTQ4SNN on their own.
#include <catch2/catch.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/random.hpp"
#include "workloads/ptq4snn/allocation.hpp"
#include "workloads/ptq4snn/large_layers.hpp"
#include "workloads/ptq4snn/rounding.hpp"
#include "workloads/ptq4snn/sensitivity.hpp"
#include "workloads/spiking/folding.hpp"
#include "workloads/spiking/gradients.hpp"
#include "workloads/spiking/schedule.hpp"
#include "workloads/spiking/units.hpp"

namespace fxsim::workloads::ptq4snn {
namespace {

using namespace spiking;

std::vector<float> draws(test::Random& random, std::size_t count, float largest) {
  std::vector<float> values(count);
  for (float& x : values) x = static_cast<float>(random.small(-1000, 1000)) / 1000 * largest;
  return values;
}

Sequences one_sample(std::size_t steps, const std::vector<float>& values) {
  return {.description = "",
          .count = 1,
          .steps = steps,
          .read = [values](std::size_t, std::span<float> out) { std::ranges::copy(values, out.begin()); },
          .frac = 12};
}

}  // namespace

TEST_CASE("no allocation passes the budget, and none leaves room for its next channel") {
  test::Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    // Here a busier channel is also more sensitive, so the ranking is that of the list.
    std::vector<Channel> channels(random.small(1, 60));
    double total = 0;
    for (std::size_t i = 0; i < channels.size(); ++i) {
      channels[i] = {random.pick<std::size_t>({1, 9, 256}), 1.0 / (i + 1), 5.0 / (i + 2)};
      total += channels[i].elements;
    }
    const double budget = random.small(20, 79) / 10.0;
    const auto offers = allocations(channels, budget);
    REQUIRE(!offers.empty());
    for (const std::vector<int>& bits : offers) {
      double used = 0;
      for (std::size_t i = 0; i < bits.size(); ++i) used += bits[i] * channels[i].elements;
      REQUIRE(used <= budget * total + 1e-9);
      REQUIRE(std::ranges::is_sorted(bits, std::greater()));
      const std::size_t narrow = std::ranges::find(bits, 2) - bits.begin();
      if (narrow < bits.size()) REQUIRE(used + 2 * channels[narrow].elements > budget * total - 1e-9);
    }
  }
}

TEST_CASE("a channel's score is 0.8 of its rate and 0.2 of its sensitivity") {
  // The scores are 0.8, 0.2, 0.16 and 0.24; the budget raises two channels.
  const std::vector<Channel> channels{{1, 0.6, 5}, {1, 0.1, 105}, {1, 0.2, 5}, {1, 0.25, 5}};
  CHECK(allocations(channels, 3).front() == std::vector{4, 2, 2, 4});
  CHECK(allocations(channels, 3.5).front() == std::vector{4, 4, 2, 4});
  CHECK(allocations(channels, 3.5).back() == std::vector{8, 2, 2, 2});
}

TEST_CASE("allocation by loss keeps the budget, and is within one step of the best of all") {
  test::Random random(4);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<PricedChannel> channels(6);
    for (PricedChannel& channel : channels) {
      const double middle = random.small(1, 1000);
      channel = {10, {middle + random.small(1, 1000), middle, 0}};
    }
    const double budget = random.small(20, 79) / 10.0;
    const std::vector<int> bits = cheapest_allocation(channels, budget);
    const auto loss_of = [&](std::size_t i, int width) {
      return channels[i].losses[std::countr_zero(unsigned(width)) - 1];
    };
    const int used = std::reduce(bits.begin(), bits.end());
    REQUIRE(used <= budget * 6 + 1e-9);
    double loss = 0;
    for (std::size_t i = 0; i < bits.size(); ++i) loss += loss_of(i, bits[i]);
    double best = INFINITY;
    for (int code = 0; code < 729; ++code) {
      double other = 0;
      int total = 0;
      for (int i = 0, rest = code; i < 6; ++i, rest /= 3) {
        total += 2 << rest % 3;
        other += loss_of(i, 2 << rest % 3);
      }
      // A greedy choice is within one step, of 6 bits, of the best.
      if (total <= budget * 6 - 6) best = std::min(best, other);
    }
    REQUIRE(loss <= best);
  }
}

TEST_CASE(
    "on a large layer, learned rounding errs less than nearest on correlated inputs that it has not seen") {
  constexpr std::size_t kInputs = 48;
  constexpr std::size_t kChannels = 8;
  test::Random random(5);
  const auto draw_input = [&] {
    std::vector<float> x = draws(random, kInputs + 1, 0.2F);
    const std::vector<float> shared = draws(random, 4, 1);
    for (std::size_t i = 0; i < kInputs; ++i) x[i] += 0.5F + shared[i % 4];
    x.back() = 1;
    return x;
  };
  Moments moments{kInputs + 1, std::vector<float>((kInputs + 1) * (kInputs + 1)), 2000};
  for (std::size_t row = 0; row < moments.rows; ++row) {
    const std::vector<float> x = draw_input();
    for (std::size_t k = 0; k < moments.products.size(); ++k)
      moments.products[k] += x[k / x.size()] * x[k % x.size()];
  }
  const Synapses real{{}, 1, draws(random, kInputs * kChannels, 1), draws(random, kChannels, 1)};
  const auto error_with = [&](WeightRounding rounding) {
    Layer layer{{{"", real}}, {}, std::vector(kChannels, 1.0)};
    quantize_large_layer(layer, moments, 1.0F / 16, {.weight_bits = 4, .rounding = rounding});
    const Synapses& levels = layer.branches[0].projection;
    for (const float level : levels.weights)
      REQUIRE((level == std::round(level) && level >= -8 && level <= 7));
    double error = 0;
    for (std::size_t trial = 0; trial < 100 * kChannels; ++trial) {
      const std::vector<float> x = draw_input();
      const std::size_t c = trial % kChannels;
      double miss = levels.bias[c] * layer.scale[c] - real.bias[c];
      for (std::size_t i = 0; i < kInputs; ++i)
        miss += x[i] * (levels.weights[i * kChannels + c] * layer.scale[c] - real.weights[i * kChannels + c]);
      error += miss * miss;
    }
    return error;
  };
  CHECK(error_with(WeightRounding::learned) < error_with(WeightRounding::nearest) / 4);
}

TEST_CASE("learned rounding comes close to the best of all roundings, where nearest does not") {
  constexpr std::size_t kSize = 10;
  test::Random random(2);
  double nearest = 0;
  double greedy = 0;
  double learned = 0;
  double best = 0;
  for (int trial = 0; trial < 60; ++trial) {
    std::vector<std::vector<float>> samples;
    Moments moments{kSize, std::vector<float>(kSize * kSize)};
    for (int i = 0; i < 6; ++i) {
      const std::vector<float>& x = samples.emplace_back(draws(random, kSize, 1));
      for (std::size_t k = 0; k < kSize * kSize; ++k) moments.products[k] += x[k / kSize] * x[k % kSize];
    }
    const std::vector<float> targets = draws(random, kSize, 7);
    const auto error_of = [&](const std::vector<float>& levels) {
      double sum = 0;
      for (const std::vector<float>& x : samples) {
        sum += std::pow(std::inner_product(x.begin(), x.end(), levels.begin(), 0.0) -
                            std::inner_product(x.begin(), x.end(), targets.begin(), 0.0),
                        2);
      }
      return sum;
    };
    double least = INFINITY;
    for (unsigned ups = 0; ups < 1U << kSize; ++ups) {
      std::vector<float> levels = targets;
      for (std::size_t k = 0; k < kSize; ++k)
        levels[k] = (ups >> k & 1) != 0 ? std::ceil(levels[k]) : std::floor(levels[k]);
      least = std::min(least, error_of(levels));
    }
    const RoundingProblem problem(moments, targets, {4}, 1);
    const std::vector<float> levels = problem.learned(400);
    for (std::size_t k = 0; k < kSize; ++k)
      REQUIRE((levels[k] == std::floor(targets[k]) || levels[k] == std::ceil(targets[k])));
    nearest += error_of(problem.nearest());
    greedy += error_of(problem.greedy());
    learned += error_of(levels);
    best += least;
  }
  CAPTURE(nearest, greedy, learned, best);
  CHECK(learned < greedy);
  CHECK(learned - best < (nearest - best) / 4);
}

TEST_CASE("a leak just below 1 stays below 1, and a power of two needs no multiplier") {
  for (const int bits : {2, 4, 16, 32}) {
    const Dyadic leak = leak_factor(1 - 1e-12, bits);
    CHECK(leak.multiplier < std::int64_t{1} << leak.shift);
    CHECK(leak_factor(0.25, bits).multiplier == 1);
    CHECK(leak_factor(0.25, bits).shift == 2);
  }
}

TEST_CASE("gradients through convolutions, pools, leaks and feedback are the linear network's own slopes") {
  test::Random random(3);
  const Extent image{4, 4, 2};
  const Window padded{.size = {3, 2}, .padding_before = {1, 1}, .padding_after = {1, 0}};
  Graph graph;
  graph.add({"x", image, Input{}});
  // Two outputs keep the first layer from being folded into the second.
  const NodeId first = graph.add({"first", image, Affine{{1, 1}, {0, 0}}, {0}});
  const NodeId kept = graph.add({"kept", image, Neurons{{0, 0}}, {first}});
  const NodeId conv =
      graph.add({"conv", {4, 4, 4}, Synapses{padded, 2, draws(random, 24, 1), {0, 0, 0, 0}}, {kept}});
  const NodeId pool = graph.add({"pool", {2, 2, 4}, SumPool{{.size = {2, 2}, .stride = {2, 2}}}, {conv}});
  const NodeId sum = graph.add({"sum", {2, 2, 4}, Sum{}, {pool}});
  const NodeId li = graph.add({"li", {2, 2, 4}, Neurons{{0.5, 0.9, 0, 1}}, {sum}});
  const NodeId back =
      graph.add({"back", {2, 2, 4}, Synapses{{}, 1, draws(random, 16, 0.3F), {0, 0, 0, 0}}, {li}});
  graph.nodes[sum].inputs.push_back(back);
  graph.outputs = {li, kept};
  delay_cycles(graph);
  const FoldedNetwork network = fold(graph);

  // The loss is linear in `kept`, so it equals the sum of kept times its gradient.
  const Sequences data = one_sample(5, draws(random, 5 * image.count(), 1));
  Simulation simulation(network, data);
  simulation.run(0);
  const std::vector<float> slopes = draws(random, 16, 1);
  const std::vector<double> totals = simulation.totals(network.outputs[0]);
  const std::vector<History> gradients = output_gradients(simulation, slopes);
  const std::span<const float> gradient = gradients[network.outputs[1]].all();
  CHECK(std::inner_product(gradient.begin(), gradient.end(),
                           simulation[network.outputs[1]].output.all().begin(), 0.0) ==
        Approx(std::inner_product(totals.begin(), totals.end(), slopes.begin(), 0.0)).epsilon(1e-4));
}

TEST_CASE(
    "gradients through products, attention, projections, max-pools and upsampling are the outputs' own "
    "slopes") {
  test::Random random(6);
  const Extent image{3, 2, 4};
  Graph graph;
  graph.add({"x", image, Input{}});
  std::vector<NodeId> parts;
  for (const char* name : {"q", "k", "v", "m"})
    parts.push_back(
        graph.add({name, image, Synapses{{}, 1, draws(random, 16, 1), draws(random, 4, 1)}, {0}}));
  NodeId y = graph.add({"attention", image, Attention{2}, {parts[0], parts[1], parts[2]}});
  const NodeId mask = graph.add({"mask", {1, 1, 4}, MaxPool{Window::covering(image)}, {parts[3]}});
  y = graph.add({"product", image, Product{}, {y, mask}});
  // The bound is far below the product's energy, so the projection scales it.
  const NodeId bound =
      graph.add({"bound", image, Synapses{{}, 1, draws(random, 16, 0.01F), {0, 0, 0, 0}}, {parts[3]}});
  y = graph.add({"project", image, Project{1}, {y, bound}});
  y = graph.add({"bilinear", {6, 4, 4}, Upsample{true}, {y}});
  y = graph.add({"nearest", {12, 8, 4}, Upsample{false}, {y}});
  graph.outputs = {graph.add(
      {"pool", {6, 4, 4}, MaxPool{{.size = {3, 3}, .stride = {2, 2}, .padding_before = {1, 1}}}, {y}})};
  graph.outputs.insert(graph.outputs.end(), parts.begin(), parts.end());
  const FoldedNetwork network = fold(graph);
  const Sequences data = one_sample(2, draws(random, 2 * image.count(), 1));
  Simulation simulation(network, data);
  simulation.run(0);
  const std::vector<float> slopes = draws(random, 96, 1);
  const std::vector<History> gradients = output_gradients(simulation, slopes);

  // A change in one bias moves all of that channel.
  for (std::size_t part = 1; part < network.outputs.size(); ++part) {
    const NodeId id = network.outputs[part];
    const std::size_t channel = part % image.channels;
    const auto loss_with = [&](float change) {
      FoldedNetwork changed = network;
      changed.layer(id).branches[0].projection.bias[channel] += change;
      Simulation other(changed, data);
      other.run(0);
      return std::inner_product(slopes.begin(), slopes.end(), other.totals(network.outputs[0]).begin(), 0.0);
    };
    double slope = 0;
    for (std::size_t i = channel; i < 2 * image.count(); i += image.channels) slope += gradients[id].all()[i];
    CHECK(slope == Approx((loss_with(1e-3F) - loss_with(-1e-3F)) / 2e-3).epsilon(0.02));
  }
}

TEST_CASE("a spike's surrogate gradient reaches back to the last reset") {
  Graph graph;
  graph.add({"x", {}, Input{}});
  graph.add({"kept", {}, Neurons{{0}}, {0}});
  graph.outputs = {graph.add({"lif", {}, Neurons{{0.5}, {2}}, {1}}), 1};
  const FoldedNetwork network = fold(graph);
  // u is 2, 4 (a spike) and 2: at the threshold, and one threshold above it.
  const Sequences data = one_sample(3, {2, 3, 2});
  Simulation simulation(network, data);
  simulation.run(0);
  const History gradient = output_gradients(simulation, std::array{1.0F})[network.outputs[1]];
  const double above = 0.5 / (1 + std::numbers::pi * std::numbers::pi);
  CHECK(gradient[2][0] == Approx(0.5));
  CHECK(gradient[1][0] == Approx(above));
  CHECK(gradient[0][0] == Approx(0.5 + 0.5 * above));
}

TEST_CASE("a delayed reset acts in the step after the spike, on the voltage and on its gradient") {
  const auto [reset, input, potentials] = GENERATE(table<Reset, float, std::vector<float>>(
      {{Reset::subtract_delayed, 1, {4, 2, 2}}, {Reset::zero_delayed, 2, {4, 0, 2}}}));
  Graph graph;
  graph.add({"x", {}, Input{}});
  graph.add({"kept", {}, Neurons{{0}}, {0}});
  graph.outputs = {graph.add({"lif", {}, Neurons{{0.5}, {2}, reset}, {1}}), 1};
  const FoldedNetwork network = fold(graph);
  const Sequences data = one_sample(3, {4, 2, input});
  Simulation simulation(network, data);
  simulation.run(0);
  const std::span<const float> u = simulation[network.outputs[0]].potentials[0].all();
  CHECK(std::vector(u.begin(), u.end()) == potentials);
  const History gradient = output_gradients(simulation, std::array{1.0F})[network.outputs[1]];
  const double above = 0.5 / (1 + std::numbers::pi * std::numbers::pi);
  const double second = reset == Reset::zero_delayed ? 0 : 0.5 + 0.5 * 0.5;
  CHECK(gradient[2][0] == Approx(0.5));
  CHECK(gradient[1][0] == Approx(second));
  CHECK(gradient[0][0] == Approx(above + 0.5 * second));
}

TEST_CASE("a channel's sensitivity is |d + d^2 / 2| of the change that rounding makes to the loss") {
  // Two integrators give 0.25 and then 0.25 again. The output is 3 times the first, so the loss is its sum
  // over 1.5.
  Graph graph;
  graph.add({"x", {1, 1, 2}, Input{}});
  graph.add({"i", {1, 1, 2}, Neurons{{1, 1}}, {0}});
  graph.outputs = {graph.add({"fc", {}, Synapses{{}, 1, {3, 0}, {0}}, {1}})};
  const Sequences data = one_sample(2, {0.25, 0.25, 0, 0});
  // In steps of 1 the second 0.25 is lost, so d = -0.25 * 3 / 1.5.
  const PerChannel<double> sensitivity = measure_sensitivity(fold(graph), {{{4, 1}, {4, 1}}}, {data, 1, 1});
  CHECK(sensitivity[0][0] == Approx(0.5 - 0.125));
  CHECK(sensitivity[0][1] == 0);
}

}  // namespace fxsim::workloads::ptq4snn
