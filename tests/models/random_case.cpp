#include "tests/models/random_case.hpp"

#include <nlohmann/json.hpp>
#include <numeric>

#include "traces/reader.hpp"

namespace fxsim::test {
namespace {

using fixed::Format;
using traces::Shape;

class TraceMaker {
 public:
  TraceMaker(Random& random, Network network)
      : random_(random),
        samples_(random.small(1, network == Network::spiking ? 3 : 5)),
        steps_(network == Network::spiking ? random.small(1, 7) : random.pick({1, 1, 1, 2})) {
    document_ = {{"fxsim_trace", 1}, {"samples", samples_}, {"steps", steps_}, {"inputs", Json::array()}};
    network == Network::spiking ? spiking_ops() : dense_ops();
    Json& ops = document_["ops"];
    for (auto op = ops.rbegin(); op != ops.rend() && !has_hidden_states_ && can_wait(*op) && random.one_in(2);
         ++op)
      (*op)["last_step_only"] = true;
    // A result that is no output can stay on the chip.
    Json& outputs = document_["outputs"];
    for (std::size_t i = outputs.size() - 1; i-- > 0;) {
      if (random.one_in(2)) outputs.erase(i);
    }
    const auto shape = shape_of(document_["outputs"][0]);
    const auto values = static_cast<std::int64_t>(count(shape));
    const std::int64_t positions = samples_ % 2 == 0 ? values / static_cast<std::int64_t>(shape.back()) : 1;
    for (std::int64_t i = 0; i < samples_ * positions; ++i)
      document_["labels"].push_back(random.between(positions == 1 ? 0 : -1, values / positions - 1));
  }

  [[nodiscard]] const Json& document() const { return document_; }

 private:
  static bool can_wait(const Json& op) {
    const std::array always{"lif", "li", "spike_count", "delay"};
    return std::ranges::find(always, op["op"].get<std::string>()) == always.end();
  }

  void dense_ops() {
    last_ = given({size(), size()}, random_.format(1, 16), random_.small(0, 8), true);
    for (int ops = random_.small(1, 4); ops > 0; --ops) {
      (this->*random_.pick({&TraceMaker::matmul, &TraceMaker::matmul, &TraceMaker::matmul,
                            &TraceMaker::attend, &TraceMaker::add, &TraceMaker::normalize,
                            &TraceMaker::activate, &TraceMaker::project, &TraceMaker::matmul,
                            &TraceMaker::elementwise, &TraceMaker::rearrange}))();
    }
  }

  void spiking_ops() {
    const Shape image{small(1, 6), small(1, 6), random_.one_in(3) ? 8 : small(1, 12)};
    last_ =
        given(image, random_.one_in(2) ? Format{1, false} : random_.format(1, 16), random_.small(0, 4), true);
    if (random_.one_in(2)) {  // Mostly silent.
      for (Json& value : document_["tensors"][last_]["data"]) value = random_.one_in(10) ? value : Json(0);
    }
    for (int ops = random_.small(1, 3); ops > 0; --ops) {
      (this->*random_.pick({&TraceMaker::pair, &TraceMaker::pair, &TraceMaker::pair, &TraceMaker::convolve,
                            &TraceMaker::pool, &TraceMaker::neurons, &TraceMaker::delay,
                            &TraceMaker::feed_back, &TraceMaker::rearrange}))();
    }
  }

  std::size_t small(int least, int most) { return random_.small(least, most); }
  std::size_t size() { return random_.one_in(6) ? random_.small(1, 70) : random_.small(1, 12); }
  static std::size_t count(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
  }
  Shape shape_of(const std::string& name) { return document_["tensors"][name]["shape"]; }
  int frac() { return document_["tensors"][last_]["frac"]; }

  std::string tensor(const Shape& shape, Format format, int frac) {
    std::string name = "t" + std::to_string(document_["tensors"].size());
    document_["tensors"][name] = {
        {"shape", shape}, {"bits", format.bits}, {"signed", format.is_signed}, {"frac", frac}};
    return name;
  }

  std::string given(const Shape& shape, Format format, int frac, bool is_input) {
    std::string name = tensor(shape, format, frac);
    if (is_input) document_["inputs"].push_back(name);
    Json& data = document_["tensors"][name]["data"];
    for (std::size_t i = count(shape) * (is_input ? samples_ * steps_ : 1); i > 0; --i)
      data.push_back(random_.value(format));
    return name;
  }
  std::string operand(const Shape& shape, int most_bits) {
    return given(shape, random_.format(1, most_bits), random_.small(0, 10), random_.one_in(5));
  }

  /// Its result is an output, and the next op's input.
  void op(Json keys, const Shape& shape, Format format, int frac) {
    keys["output"] = last_ = tensor(shape, format, frac);
    keys["overflow"] = random_.pick({"wrap", "saturate"});
    document_["ops"].push_back(std::move(keys));
    document_["outputs"].push_back(last_);
  }

  void narrowing_op(Json keys, const Shape& shape, bool per_channel = true) {
    keys["round"] = rounding();
    const std::size_t channels = per_channel ? shape.back() : 0;
    if (random_.one_in(3)) keys["multiplier"] = numbers(channels, -5, random_.pick({9, 1 << 30}));
    if (random_.one_in(3)) keys["shift"] = numbers(channels, -2, 30);
    const Format format = random_.format(1, 16);
    const auto [least, greatest] = std::minmax({random_.value(format), random_.value(format)});
    if (random_.one_in(4)) keys["min"] = least;
    if (random_.one_in(4)) keys["max"] = greatest;
    op(std::move(keys), shape, format, random_.small(0, 6));
  }

  /// One for all, or one for each.
  Json numbers(std::size_t channels, int min, int max) {
    if (channels == 0 || random_.one_in(2)) return random_.small(min, max);
    Json list;
    for (std::size_t c = 0; c < channels; ++c) list.push_back(random_.small(min, max));
    return list;
  }

  /// Adds keys that slide a window over the last tensor, and returns the result's shape.
  Shape slide(Json& keys, const Shape& taps, int most_dilation) {
    Shape shape = shape_of(last_);
    keys["padding"] = {0, 0, 0, 0};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const std::size_t stride = random_.pick({1, 1, 2, 3});
      const std::size_t dilation = small(1, most_dilation);
      const std::size_t extent = (taps[axis] - 1) * dilation + 1;
      const std::size_t before = small(0, 2);
      const std::size_t padded = std::max(shape[axis] + before + small(0, 2), extent);
      keys["stride"].push_back(stride);
      if (most_dilation > 1) keys["dilation"].push_back(dilation);
      keys["padding"][axis] = before;
      keys["padding"][axis + 2] = padded - before - shape[axis];
      shape[axis] = (padded - extent) / stride + 1;
    }
    return shape;
  }

  void convolve() {
    const std::size_t channels = shape_of(last_).back();
    std::size_t groups = random_.pick<std::size_t>({1, 1, 1, 3, channels});
    while (channels % groups != 0) --groups;
    const Shape w{small(1, 3), small(1, 3), channels / groups,
                  groups * (groups == 1 ? random_.pick({8, 16, random_.small(1, 20)}) : small(1, 2))};
    Json keys{{"op", "conv"},
              {"groups", groups},
              {"inputs", Json::array({last_, operand(w, random_.pick({4, 16}))})}};
    if (random_.one_in(2)) keys["inputs"].push_back(operand({w.back()}, random_.pick({8, 32})));
    Shape shape = slide(keys, w, 2);
    shape.back() = w.back();
    if (random_.one_in(2)) return narrowing_op(std::move(keys), shape);
    keys["shift"] = numbers(shape.back(), -2, 0);
    op(std::move(keys), shape, {16}, 0);
  }

  void pool() {
    const Shape taps{small(1, 3), small(1, 4)};
    Json keys{
        {"op", random_.pick({"sum_pool", "max_pool", "avg_pool"})}, {"inputs", {last_}}, {"size", taps}};
    const Shape shape = slide(keys, taps, 1);
    if (keys["op"] != "avg_pool") return narrowing_op(std::move(keys), shape);
    keys["round"] = rounding();
    op(std::move(keys), shape, random_.format(1, 16), frac() + random_.small(-2, 3));
  }

  void neurons() {
    const Shape shape = shape_of(last_);
    Json keys{{"op", random_.pick({"lif", "lif", "lif", "lif", "li", "spike_count"})}, {"inputs", {last_}}};
    if (keys["op"] != "spike_count") {
      keys["round"] = rounding();
      keys["state_bits"] = numbers(shape.back(), 2, random_.pick({4, 8, 32}));
      if (random_.one_in(2)) keys["state_shift"] = numbers(shape.back(), 0, random_.pick({3, 3, 31}));
      if (random_.one_in(2))
        keys["leak_multiplier"] = numbers(shape.back(), -1, random_.pick({8, INT32_MAX}));
      if (random_.one_in(2)) keys["leak_shift"] = numbers(shape.back(), 0, random_.pick({3, 3, 63}));
      if (random_.one_in(4)) keys["clear_steps"] = {random_.small(0, 7), random_.small(0, 7)};
    }
    if (keys["op"] != "lif") return op(std::move(keys), shape, random_.format(1, 16), frac());
    keys["threshold"] = numbers(shape.back(), -2, random_.pick({3, 100}));
    keys["fire"] = random_.pick({"ge", "gt"});
    keys["reset"] =
        random_.pick({"zero", "subtract", "subtract_snntorch", "subtract_delayed", "zero_delayed"});
    op(std::move(keys), shape, {1, false}, 0);
  }

  /// A product whose result only its neurons see.
  void pair() {
    random_.one_in(3) ? matmul() : convolve();
    document_["outputs"].erase(document_["outputs"].size() - 1);
    neurons();
  }

  std::string delayed(const std::string& name, const Shape& shape, Format format, int frac) {
    std::string late = tensor(shape, format, frac);
    document_["ops"].push_back({{"op", "delay"}, {"inputs", {name}}, {"output", late}});
    return late;
  }

  void delay() {
    const Json x = document_["tensors"][last_];
    last_ = delayed(last_, x["shape"], {x["bits"], x["signed"]}, x["frac"]);
    document_["outputs"].push_back(last_);
  }

  /// Neurons that add their own last outputs to their currents.
  void feed_back() {
    const Shape shape = shape_of(last_);
    const std::size_t delay = document_["ops"].size();
    const std::string late = delayed("", shape, {}, 0);
    narrowing_op({{"op", "add"}, {"inputs", Json::array({last_, late})}}, shape);
    neurons();
    document_["ops"][delay]["inputs"][0] = last_;
    document_["tensors"][late] = document_["tensors"][last_];
  }

  const char* rounding() { return random_.pick({"nearest_even", "nearest_up", "floor", "toward_zero"}); }

  void matmul() {
    Shape shape = shape_of(last_);
    Json inputs = {last_, operand({shape.back(), size()}, 16)};
    shape.back() = shape_of(inputs[1]).back();
    if (random_.one_in(5) && shape.size() == 2) {  // The activation is w, and x is a constant.
      shape = {size(), shape_of(last_)[1]};
      inputs = {operand({shape[0], shape_of(last_)[0]}, 16), last_};
    }
    if (random_.one_in(2)) inputs.push_back(operand({shape.back()}, 32));
    narrowing_op({{"op", "matmul"}, {"inputs", inputs}}, shape);
  }

  void attend() {
    const Shape a = shape_of(last_);
    std::size_t heads = a.size() == 3 ? a[0] : random_.small(1, 4);
    while (a.size() == 2 && a[1] % heads != 0) --heads;
    const std::size_t depth = a.size() == 3 ? a[2] : a[1] / heads;
    const std::size_t cols = random_.small(1, 12);
    const auto with_heads = [&](std::size_t rows, std::size_t width) {
      return random_.one_in(2) ? Shape{heads, rows, width} : Shape{rows, heads * width};
    };
    const bool transposed = random_.one_in(2);
    const std::string b = operand(transposed ? with_heads(cols, depth) : with_heads(depth, cols), 16);
    const Shape shape = with_heads(a[a.size() - 2], cols);
    narrowing_op(
        {{"op", "batched_matmul"}, {"inputs", {last_, b}}, {"heads", heads}, {"transpose_b", transposed}},
        shape, shape.back() == cols);
  }

  void add() {
    const Shape shape = shape_of(last_);
    const Shape tail(shape.begin() + random_.between(0, static_cast<int>(shape.size()) - 1), shape.end());
    if (random_.one_in(4))
      return narrowing_op({{"op", "multiply"}, {"inputs", Json::array({last_, operand(tail, 32)})}}, shape);
    Json keys{{"op", "add"}, {"inputs", Json::array({last_, operand(tail, 32)})}};
    if (random_.one_in(3)) keys["inputs"].push_back(operand({shape.back()}, 32));
    if (random_.one_in(3)) keys["a_gain"] = numbers(shape.back(), -999, 999);
    if (random_.one_in(3)) keys["b_gain"] = random_.small(-999, 999);
    narrowing_op(std::move(keys), shape);
  }

  void elementwise() {
    const Shape shape = shape_of(last_);
    Json keys{{"op", random_.pick({"rescale", "lookup"})}, {"inputs", {last_}}};
    if (keys["op"] == "rescale") {
      keys["gain"] = numbers(shape.back(), -999, 999);
      if (random_.one_in(2)) keys["inputs"].push_back(operand({shape.back()}, 32));
    } else {
      const int bits = document_["tensors"][last_]["bits"];
      const int index_bits = random_.small(1, std::min(bits, 6));
      for (int i = index_bits < bits ? -1 : 0; i < 1 << index_bits; ++i)
        keys["table"].push_back(random_.value({random_.pick({6, 32})}));
    }
    narrowing_op(std::move(keys), shape);
  }

  void rearrange() {
    const Json x = document_["tensors"][last_];
    const Format format{x["bits"], x["signed"]};
    Shape shape = x["shape"];
    const std::size_t axis = small(0, static_cast<int>(shape.size()) - 1);
    Json keys{{"op", random_.pick({"reshape", "slice", "concat", "transpose"})}, {"inputs", {last_}}};
    if (shape.size() == 3 && count(shape) < 200 && random_.one_in(3)) {
      const std::size_t factor = small(1, 3);
      const std::size_t border = small(0, 2);
      keys.update({{"op", "upsample"}, {"factor", factor}, {"border", border}});
      for (const int side : {0, 1}) shape[side] = shape[side] * factor + 2 * border;
    } else if (keys["op"] == "slice") {
      const std::size_t start = keys["start"] = small(0, static_cast<int>(shape[axis]) - 1);
      shape[axis] = small(1, static_cast<int>(shape[axis] - start));
      keys["axis"] = axis;
    } else if (keys["op"] == "concat") {
      for (int more = random_.small(1, 2); more > 0; --more) {
        Shape part = shape;
        shape[axis] += part[axis] = small(1, 3);
        keys["inputs"].insert(keys["inputs"].begin() + more - 1,
                              given(part, format, frac(), random_.one_in(2)));
      }
      keys["axis"] = axis;
    } else {
      Shape axes(shape.size());
      std::iota(axes.begin(), axes.end(), 0);
      const std::size_t first = std::min(axis, shape.size() - 2);
      for (Shape* swapped : {&axes, &shape}) std::swap((*swapped)[first], (*swapped)[first + 1]);
      if (keys["op"] == "transpose") keys["axes"] = axes;
    }
    keys["output"] = last_ = tensor(shape, format, frac());
    document_["ops"].push_back(std::move(keys));
    document_["outputs"].push_back(last_);
  }

  /// For an op whose result depends on its input's real value.
  void vector_op(Json keys) {
    const Shape shape = shape_of(last_);
    if (random_.one_in(2)) {
      keys["input_gain"] = numbers(shape.back(), 1, 65535);
      keys["input_shift"] = random_.small(13, 18);
      keys["input_frac"] = random_.small(0, 12);
    }
    narrowing_op(std::move(keys), shape);
  }

  void normalize() {
    const Shape shape = shape_of(last_);
    Json inputs = Json::array({last_, operand({shape.back()}, 16)});
    if (random_.one_in(2)) inputs.push_back(operand({shape.back()}, 20));
    vector_op({{"op", "layer_norm"}, {"inputs", inputs}});
  }

  void activate() {
    Json keys{{"op", random_.pick({"softmax", "gelu"})}, {"inputs", {last_}}};
    if (keys["op"] == "softmax" && random_.one_in(2)) keys["levels"] = random_.small(1, 5000);
    vector_op(std::move(keys));
  }

  void project() {
    has_hidden_states_ = true;
    const Shape shape = shape_of(last_);
    const std::string h = given(shape, random_.format(1, 14), frac(), !random_.one_in(4));
    op({{"op", "project"}, {"inputs", Json::array({last_, h})}, {"v_max", random_.pick({0.01, 1.5, 1e9})}},
       shape, {random_.small(2, 16)}, frac());
  }

  Random& random_;
  int samples_;
  int steps_;
  bool has_hidden_states_ = false;
  Json document_;
  std::string last_;
};

}  // namespace

Json random_document(Random& random, Network network) { return TraceMaker(random, network).document(); }

traces::Trace random_trace(Random& random, Network network) {
  return traces::parse_trace(random_document(random, network), "random.json");
}

models::Arch random_arch(Random& random) {
  models::Arch arch;
  arch.rows = random.pick({1, 8, random.small(1, 12)});
  arch.cols = random.pick({1, 16, random.small(1, 20)});
  arch.dataflow = static_cast<models::Dataflow>(random.small(0, 2));
  arch.overlap_folds = random.one_in(2);
  arch.pipeline_stages = random.small(1, 4);
  if (random.one_in(2)) arch.accumulator_bits = random.small(2, 32);
  arch.accumulator_overflow = random.pick({fixed::Overflow::wrap, fixed::Overflow::saturate});
  arch.dram_price = random.pick({0.0, 4.0, 1000.0});
  arch.batch = random.pick({1, 1, 2, 3});
  arch.writeback_overflow = static_cast<models::WritebackOverflow>(random.pick({0, 0, 0, 1, 2}));
  arch.vector_lanes = random.small(1, 20);
  arch.time_batch = random.pick({1, 2, 3, 100});
  arch.lif_lanes = random.small(1, 20);
  arch.projection_lanes = random.small(1, 20);
  for (std::size_t i = 0; i < energy::kSramCount; ++i) {
    const int edge = i == energy::kInput ? arch.rows : arch.cols;
    const int least_bytes = 2 * edge * (i == energy::kParameter ? 16 : i == energy::kOutput ? 8 : 4);
    arch.srams[i].kib = random.pick({1, 2, 5, 20, 1000}) * least_bytes / 1024.0;
    arch.srams[i].word_bits = random.pick({8, 32, 128, 512, 8 * random.small(1, 20)});
    arch.srams[i].banks = random.small(1, 3);
    if (i < energy::kParameter && random.one_in(4)) arch.srams[i].buffers = 1;
  }
  if (random.one_in(3)) arch.srams[energy::kActivation] = models::Arch().srams[energy::kActivation];
  energy::Sram& state = arch.srams[energy::kState];
  state.kib = random.pick({1, 4, 16, 64, 256, 10'000}) * std::max(state.word_bits, 64) / 8192.0;
  arch.dram.bits_per_cycle = random.pick({8, 128, 4096, random.small(1, 200)});
  arch.dram.latency_cycles = random.pick({0, 1, 40});
  return arch;
}

traces::Trace trace_from(std::string_view json) {
  return traces::parse_trace(parse_json(json, "t.json"), "t.json");
}

traces::Trace product_shapes(std::uint64_t m, std::uint64_t n, std::uint64_t k) {
  return trace_from(fmt::format(R"({{"fxsim_trace": 1, "inputs": ["x"], "outputs": ["y"],
    "tensors": {{"x": {{"shape": [{0}, {2}], "bits": 8}}, "w": {{"shape": [{2}, {1}], "bits": 8}},
                 "y": {{"shape": [{0}, {1}], "bits": 8}}}},
    "ops": [{{"op": "matmul", "inputs": ["x", "w"], "output": "y"}}]}})",
                                m, n, k));
}

models::Results run_fast(const traces::Trace& trace, const models::Arch& arch) {
  return run_fast_engine(trace, fit_design(arch, trace), {.keep_outputs = true});
}

models::Results run_both(const traces::Trace& trace, const models::Arch& arch) {
  models::Results fast = run_fast(trace, arch);
  const auto difference =
      first_difference(fast, run_cycle_engine(trace, fit_design(arch, trace), {.keep_outputs = true}));
  if (difference) throw std::logic_error("fast against cycle engine: " + *difference);
  return fast;
}

}  // namespace fxsim::test
