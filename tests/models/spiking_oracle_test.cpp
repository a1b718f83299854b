/// The spiking ops against the manual's formulas, written out plainly with none of the product's arithmetic.
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <numeric>

#include "tests/models/random_case.hpp"
#include "traces/reader.hpp"

namespace fxsim::models {
namespace {

using Big = __int128_t;
using Values = std::vector<std::int64_t>;
using Sizes = std::vector<std::int64_t>;

Big divide(Big value, Big divisor, const std::string& rounding) {
  const Big below = value / divisor - (value % divisor < 0 ? 1 : 0);
  const Big rest = value - below * divisor;
  if (rounding == "floor" || rest == 0) return below;
  if (rounding == "toward_zero") return below < 0 ? below + 1 : below;
  if (2 * rest != divisor) return 2 * rest < divisor ? below : below + 1;
  return rounding == "nearest_up" || below % 2 != 0 ? below + 1 : below;
}

/// The ops of one trace, each from the values that the simulator gave its inputs.
class Oracle {
 public:
  Oracle(const Json& document, const Results& results) : document_(document), steps_(document["steps"]) {
    for (const auto& tensor : document["tensors"].items())
      values_[tensor.key()] = tensor.value().value("data", Values{});
    for (const Output& output : results.outputs) values_[output.tensor] = output.values;
  }

  void check(const Json& op, const LayerResult& layer) {
    const std::string kind = op["op"];
    if (kind != "delay" && !op.contains("stride") && !layer.neurons) return;
    op_ = op;
    overflows_ = 0;
    Values expected;
    for (instance_ = 0; instance_ < document_["samples"].get<std::int64_t>() * steps_; ++instance_) {
      if (op.contains("last_step_only") && (instance_ + 1) % steps_ != 0) {
        expected.resize(expected.size() + count(op["output"]));
        continue;
      }
      for (std::int64_t i = 0; i < count(op["output"]); ++i) {
        expected.push_back(static_cast<std::int64_t>(
            kind == "delay"         ? (instance_ % steps_ == 0 ? 0 : at(0, i - count(op["output"])))
            : op.contains("stride") ? window(i)
                                    : neuron(i)));
      }
    }
    CAPTURE(op);
    REQUIRE(values_[op["output"]] == expected);
    REQUIRE(layer.counters.writeback_overflows == overflows_);
    if (kind != "lif") return;
    std::vector<std::uint64_t> spikes(shape(op["output"]).back());
    for (std::size_t i = 0; i < expected.size(); ++i) spikes[i % spikes.size()] += expected[i];
    REQUIRE(layer.neurons->spikes == spikes);
  }

 private:
  [[nodiscard]] const Json& tensor(const std::string& name) const { return document_["tensors"][name]; }
  [[nodiscard]] Sizes shape(const std::string& name) const { return tensor(name)["shape"]; }
  [[nodiscard]] std::int64_t count(const std::string& name) const {
    const Sizes sizes = shape(name);
    return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
  }
  [[nodiscard]] int frac(const std::string& name) const { return tensor(name)["frac"]; }
  Big at(std::size_t input, std::int64_t index) {
    const std::string name = op_["inputs"][input];
    const Values& values = values_[name];
    return values[(instance_ * count(name)) % static_cast<std::int64_t>(values.size()) + index];
  }
  [[nodiscard]] int number(const char* key, std::int64_t channel, int otherwise) const {
    const Json given = op_.value(key, Json(otherwise));
    return given.is_array() ? given[channel] : given;
  }

  Big fit(Big value, int bits, bool is_signed) {
    const Big size = Big{1} << bits;
    const Big least = is_signed ? -size / 2 : 0;
    if (value >= least && value < least + size) return value;
    ++overflows_;
    return op_["overflow"] == "wrap" ? ((value - least) % size + size) % size + least
                                     : std::clamp(value, least, least + size - 1);
  }
  Big fit_output(Big value) {
    if (op_.contains("min")) value = std::max<Big>(value, number("min", 0, 0));
    if (op_.contains("max")) value = std::min<Big>(value, number("max", 0, 0));
    return fit(value, tensor(op_["output"])["bits"], tensor(op_["output"])["signed"]);
  }
  [[nodiscard]] Big shift(Big value, int places, Big divisor = 1) const {
    return divide(value * (Big{1} << std::max(-places, 0)), divisor << std::max(places, 0),
                  op_.value("round", "nearest_even"));
  }

  Big window(std::int64_t index) {
    const bool convolves = op_["op"] == "conv";
    const Json& x = tensor(op_["inputs"][0]);
    const Sizes in = x["shape"];
    const Sizes out = shape(op_["output"]);
    const Sizes taps = convolves ? shape(op_["inputs"][1]) : Sizes{op_["size"][0], op_["size"][1], 1};
    const std::int64_t c = index % out[2];
    const std::int64_t first_channel = convolves ? c / (out[2] / op_["groups"].get<int>()) * taps[2] : c;
    Big sum = op_["inputs"].size() == 3 ? at(2, c) : 0;
    Big greatest = x["signed"] ? -(Big{1} << (x["bits"].get<int>() - 1)) : 0;
    for (std::int64_t k = 0; k < taps[0] * taps[1] * taps[2]; ++k) {
      const auto source = [&](int axis, std::int64_t output, std::int64_t tap) {
        return output * number("stride", axis, 1) + tap * number("dilation", axis, 1) -
               number("padding", axis, 0);
      };
      const std::int64_t row = source(0, index / out[2] / out[1], k / taps[2] / taps[1]);
      const std::int64_t col = source(1, index / out[2] % out[1], k / taps[2] % taps[1]);
      if (row < 0 || row >= in[0] || col < 0 || col >= in[1]) continue;
      const Big value = at(0, (row * in[1] + col) * in[2] + first_channel + k % taps[2]);
      sum += convolves ? value * at(1, k * out[2] + c) : value;
      greatest = std::max(greatest, value);
    }
    const int aligned =
        frac(op_["inputs"][0]) + (convolves ? frac(op_["inputs"][1]) : 0) - frac(op_["output"]);
    return fit_output(shift((op_["op"] == "max_pool" ? greatest : sum) * number("multiplier", c, 1),
                            number("shift", c, aligned), op_["op"] == "avg_pool" ? taps[0] * taps[1] : 1));
  }

  Big neuron(std::int64_t index) {
    const std::int64_t c = index % shape(op_["output"]).back();
    const std::int64_t step = instance_ % steps_;
    auto& [state, was_above] = states_[index];
    const Sizes clears = op_.value("clear_steps", Sizes{});
    if (step == 0 || std::count(clears.begin(), clears.end(), step) != 0) states_[index] = {};
    Big u = state * (Big{1} << number("state_shift", c, 0)) + at(0, index);
    if (op_["op"] == "spike_count") {
      state = u;
      return step + 1 == steps_ ? fit_output(u) : 0;
    }
    const Big threshold = number("threshold", c, 0);
    const auto above = [&](Big v) { return op_["fire"] == "gt" ? v > threshold : v >= threshold; };
    const std::string reset = op_.value("reset", "");
    const bool has_flag = reset.find('_') != std::string::npos;
    if (was_above && reset == "subtract_delayed") u -= threshold;
    if (was_above && reset == "zero_delayed") u = 0;
    const Big result = op_["op"] == "li"
                           ? fit_output(u)
                           : Big{above(was_above && reset == "subtract_snntorch" ? u - threshold : u)};
    if (result == 1 && reset == "zero") u = 0;
    if (result == 1 && (reset == "subtract" || reset == "subtract_snntorch")) u -= threshold;
    was_above = has_flag && above(u);
    state = fit(
        shift(u * number("leak_multiplier", c, 1), number("leak_shift", c, 0) + number("state_shift", c, 0)),
        number("state_bits", c, 0) - (has_flag ? 1 : 0), true);
    return result;
  }

  const Json& document_;
  std::int64_t steps_;
  std::map<std::string, Values> values_;
  Json op_;
  std::int64_t instance_ = 0;
  std::uint64_t overflows_ = 0;
  std::map<std::int64_t, std::pair<Big, bool>> states_;
};

TEST_CASE("convolutions, pools, delays and neurons follow their formulas, and fusing changes no bit") {
  for (int seed = 0; seed < test::trials(200); ++seed) {
    CAPTURE(seed);
    test::Random random(seed);
    Json document = test::random_document(random, test::Network::spiking);
    const Results fused =
        test::run_both(traces::parse_trace(document, "t.json"), test::arch_with({"schedule.time_batch=3"}));

    // Asking for every result keeps all ops apart.
    document.erase("labels");
    document["outputs"].clear();
    for (const Json& op : document["ops"]) document["outputs"].push_back(op["output"]);
    const Results apart = test::run_both(traces::parse_trace(document, "t.json"));
    for (const Output& output : fused.outputs)
      REQUIRE(std::count(apart.outputs.begin(), apart.outputs.end(), output) == 1);
    Oracle oracle(document, apart);
    for (std::size_t i = 0; i < apart.layers.size(); ++i) oracle.check(document["ops"][i], apart.layers[i]);
  }
}

}  // namespace
}  // namespace fxsim::models
