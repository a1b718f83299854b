/// The elementwise ops and the copies, on values that are worked out here.
#include <catch2/catch.hpp>

#include "tests/models/random_case.hpp"

namespace fxsim::models {
namespace {

using Values = std::vector<std::int64_t>;

/// x is the input, and y the output.
traces::Trace trace_of(std::string_view tensors, std::string_view ops) {
  return test::trace_from(fmt::format(
      R"({{"fxsim_trace": 1, "inputs": ["x"], "outputs": ["y"], "tensors": {{{}}}, "ops": [{}]}})", tensors,
      ops));
}

Values result_of(std::string_view tensors, std::string_view ops) {
  return test::run_both(trace_of(tensors, ops)).outputs[0].values;
}

TEST_CASE("a ReLU is no overflow, and stays one on hardware that wraps") {
  const traces::Trace trace = trace_of(
      R"("x": {"shape": [4], "bits": 16, "data": [-300, -1, 7, 300]}, "y": {"shape": [4], "bits": 8, "signed": false})",
      R"({"op": "rescale", "inputs": ["x"], "output": "y", "min": 0})");
  const Results results = test::run_both(trace, test::arch_with({"writeback.overflow=wrap"}));
  CHECK(results.outputs[0].values == Values{0, 0, 7, 300 - 256});
  CHECK(results.totals.writeback_overflows == 1);
}

TEST_CASE("min and max clamp a product after it is rounded") {
  CHECK(result_of(
            R"("x": {"shape": [4, 1], "bits": 8, "data": [-9, 3, 4, 100]},
                     "w": {"shape": [1, 1], "bits": 8, "data": [3]}, "y": {"shape": [4, 1], "bits": 4})",
            R"({"op": "matmul", "inputs": ["x", "w"], "output": "y", "shift": 1, "min": -7, "max": 6})") ==
        Values{-7, 4, 6, 6});
}

TEST_CASE("add and rescale take a gain for each channel, and a bias") {
  constexpr const char* kTensors = R"("x": {"shape": [2, 2], "bits": 8, "scale": 0.3, "data": [1, 2, -3, 4]},
    "b": {"shape": [2, 2], "bits": 8, "data": [10, 20, 30, 40]}, "c": {"shape": [2], "bits": 8, "data": [100, -100]},
    "y": {"shape": [2, 2], "bits": 16})";
  CHECK(result_of(
            kTensors,
            R"({"op": "add", "inputs": ["x", "b", "c"], "output": "y", "a_gain": [5, -7], "b_gain": 2})") ==
        Values{125, -74, 145, -48});
  CHECK(result_of(kTensors, R"({"op": "rescale", "inputs": ["x", "c"], "output": "y", "gain": [5, -7]})") ==
        Values{105, -114, 85, -128});
  CHECK(result_of(kTensors, R"({"op": "multiply", "inputs": ["x", "c"], "output": "y"})") ==
        Values{100, -200, -300, -400});
  CHECK_THROWS_WITH(result_of(kTensors, R"({"op": "add", "inputs": ["x", "b"], "output": "y"})"),
                    Catch::Contains("different scales"));
}

TEST_CASE("a lookup reads its table from the least value on, and interpolates a short one") {
  constexpr const char* kTensors =
      R"("x": {"shape": [4], "bits": 3, "data": [-4, -1, 0, 3]}, "y": {"shape": [4], "bits": 8})";
  const auto with_table = [&](std::string_view table) {
    return result_of(
        kTensors, fmt::format(R"({{"op": "lookup", "inputs": ["x"], "output": "y", "table": {}}})", table));
  };
  CHECK(with_table("[1, 2, 3, 5, 8, 13, 21, 34]") == Values{1, 5, 8, 34});
  CHECK(with_table("[40, 0, 100]") == Values{40, 10, 0, 75});
  CHECK_THROWS_WITH(with_table("[1, 2, 3, 4]"), Catch::Contains("for 3 bits give 8"));
}

TEST_CASE("an input gain gives gelu and softmax the real values of a scaled tensor") {
  // The gains are the scales times 2^12, so the values are -1, 1 and 2.
  constexpr const char* kTensors =
      R"("x": {"shape": [3], "bits": 8, "scale": [0.0625, 0.25, 0.03125], "data": [-16, 4, 64]},
    "y": {"shape": [3], "bits": 16, "frac": 10})";
  const auto of = [&](std::string_view op) {
    return result_of(kTensors, fmt::format(R"({{"op": "{}", "inputs": ["x"], "output": "y",
      "input_gain": [256, 1024, 128], "input_shift": 2, "input_frac": 10}})",
                                           op));
  };
  CHECK(of("gelu") == Values{-162, 862, 2001});  // -0.158655, 0.841345 and 1.954500
  CHECK(of("softmax") == Values{36, 266, 722});  // 0.035119, 0.259496 and 0.705385
}

TEST_CASE("a softmax with levels loses no probability, where rounding each alone would lose all") {
  const auto with = [](std::string_view keys) {
    return result_of(
        R"("x": {"shape": [9], "bits": 4, "data": [3, 3, 3, 3, 3, 3, 3, 3, 3]}, "y": {"shape": [9], "bits": 3, "frac": 2, "signed": false})",
        fmt::format(R"({{"op": "softmax", "inputs": ["x"], "output": "y"{}}})", keys));
  };
  CHECK(with("") == Values(9, 0));
  // The running totals are 4/9, 8/9, 12/9 and so on.
  CHECK(with(R"(, "levels": 4)") == Values{0, 1, 0, 1, 0, 1, 0, 1, 0});
}

TEST_CASE("the copies move elements as NumPy's do") {
  const auto copied = [](std::string_view shape, std::string_view op) {
    return result_of(
        fmt::format(R"("x": {{"shape": [2, 3, 2], "bits": 5, "data": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]}},
      "c": {{"shape": [2, 1, 2], "bits": 5, "data": [-1, -2, -3, -4]}}, "y": {{"shape": {}, "bits": 5}})",
                    shape),
        fmt::format(R"({{"output": "y", {}}})", op));
  };
  CHECK(copied("[2, 2, 2]", R"("op": "slice", "inputs": ["x"], "axis": 1, "start": 1)") ==
        Values{2, 3, 4, 5, 8, 9, 10, 11});
  CHECK(copied("[2, 4, 2]", R"("op": "concat", "inputs": ["c", "x"], "axis": 1)") ==
        Values{-1, -2, 0, 1, 2, 3, 4, 5, -3, -4, 6, 7, 8, 9, 10, 11});
  CHECK(copied("[2, 2, 3]", R"("op": "transpose", "inputs": ["x"], "axes": [2, 0, 1])") ==
        Values{0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11});
  CHECK(copied("[2, 2, 3]", R"("op": "transpose", "inputs": ["x"], "axes": [0, 2, 1])") ==
        Values{0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11});
  CHECK(copied("[3, 2, 2]", R"("op": "transpose", "inputs": ["x"], "axes": [1, 0, 2])") ==
        Values{0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11});
  CHECK_THROWS_WITH(copied("[2, 2, 2]", R"("op": "slice", "inputs": ["x"], "axis": 1, "start": 2)"),
                    Catch::Contains("it takes 2 from index 2 on"));
  CHECK_THROWS_WITH(copied("[2, 5, 2]", R"("op": "concat", "inputs": ["c", "x"], "axis": 1)"),
                    Catch::Contains("needs it to be [2, 4, 2]"));
}

TEST_CASE("upsample repeats each position, and with two pools is PyTorch's bilinear") {
  CHECK(
      result_of(
          R"("x": {"shape": [1, 2, 2], "bits": 3, "data": [1, -2, 3, -4]}, "y": {"shape": [2, 4, 2], "bits": 3})",
          R"({"op": "upsample", "inputs": ["x"], "output": "y", "factor": 2})") ==
      Values{1, -2, 1, -2, 3, -4, 3, -4, 1, -2, 1, -2, 3, -4, 3, -4});
  // The example in the manual of torch.nn.Upsample, times 16.
  CHECK(
      result_of(
          R"("x": {"shape": [2, 2, 1], "bits": 4, "data": [1, 2, 3, 4]}, "r": {"shape": [6, 6, 1], "bits": 4},
                     "p": {"shape": [5, 5, 1], "bits": 8}, "y": {"shape": [4, 4, 1], "bits": 8})",
          R"({"op": "upsample", "inputs": ["x"], "output": "r", "factor": 2, "border": 1},
                     {"op": "sum_pool", "inputs": ["r"], "output": "p", "size": 2, "stride": 1},
                     {"op": "sum_pool", "inputs": ["p"], "output": "y", "size": 2, "stride": 1})") ==
      Values{16, 20, 28, 32, 24, 28, 36, 40, 40, 44, 52, 56, 48, 52, 60, 64});
}

TEST_CASE("an op that runs only at the last step does one step's work, and gives zero before") {
  const auto trace = [](std::string_view more) {
    return test::trace_from(
        fmt::format(R"({{"fxsim_trace": 1, "samples": 2, "steps": 3, "inputs": ["x"], "outputs": ["y"],
      "tensors": {{"x": {{"shape": [1], "bits": 8, "data": [1, 2, 3, 4, 5, 6]}}, "t": {{"shape": [1], "bits": 8}},
        "w": {{"shape": [1, 1], "bits": 8, "data": [2]}}, "b": {{"shape": [1], "bits": 8, "data": [100]}},
        "y": {{"shape": [1], "bits": 16}}, "z": {{"shape": [1], "bits": 16}}}},
      "ops": [{{"op": "spike_count", "inputs": ["x"], "output": "t"}},
        {{"op": "matmul", "inputs": ["t", "w", "b"], "output": "y", "last_step_only": true}}{}]}})",
                    more));
  };
  for (const char* time_batch : {"schedule.time_batch=1", "schedule.time_batch=2", "schedule.time_batch=3"}) {
    const Results results = test::run_both(trace(""), test::arch_with({time_batch}));
    CHECK(results.outputs[0].values == Values{0, 0, 112, 0, 0, 130});
    CHECK(results.totals.macs == 2);
  }
  CHECK_THROWS_WITH(trace(R"(, {"op": "rescale", "inputs": ["y"], "output": "z"})"),
                    Catch::Contains("\"y\" is written only at the last step"));
  CHECK_THROWS_WITH(trace(R"(, {"op": "delay", "inputs": ["y"], "output": "z", "last_step_only": true})"),
                    Catch::Contains("cannot be \"last_step_only\""));
}

TEST_CASE("a reshape and a host op cost nothing, and a host op needs shapes alone") {
  constexpr const char* kOps = R"({"op": "reshape", "inputs": ["x"], "output": "r"},
    {"op": "host", "what": "Resize", "inputs": ["r", "x"], "output": "y"})";
  const auto tensors = [](std::string_view data) {
    return fmt::format(R"("x": {{"shape": [2], "bits": 8{}}}, "r": {{"shape": [1, 2], "bits": 8}},
                          "y": {{"shape": [9], "bits": 8}})",
                       data);
  };
  const Results results = test::run_both(trace_of(tensors(""), kOps));
  CHECK(results.totals == energy::Counters{});
  CHECK(results.layers[1].host_op == "Resize");
  CHECK_THROWS_WITH(trace_of(tensors(R"(, "data": [1, 2])"), kOps), Catch::Contains("shapes alone"));
}

}  // namespace
}  // namespace fxsim::models
