#include <zlib.h>

#include <catch2/catch.hpp>

#include "tests/models/random_case.hpp"
#include "tests/scratch.hpp"
#include "traces/reader.hpp"
#include "traces/topology.hpp"

namespace fxsim::models {
namespace {

using Values = std::vector<std::int64_t>;
using test::arch_with;
using test::run_both;

traces::Trace example(const std::string& name) {
  return traces::read_trace(test::project_file("traces/examples/" + name));
}

/// A trace of one op, from the input "x" to the output "y".
traces::Trace one_op(std::string_view tensors, std::string_view op, std::string_view top = "") {
  return test::trace_from(fmt::format(
      R"({{"fxsim_trace": 1, {} "tensors": {{{}}}, "inputs": ["x"], "outputs": ["y"], "ops": [{{"output": "y", {}}}]}})",
      top, tensors, op));
}

TEST_CASE("a write-back wraps or saturates as its op says, unless the arch overrides it") {
  // The sums are 10080, -1120, 2944 and 156, over 64: 157.5, -17.5, 46 and 2.44.
  const traces::Trace trace = example("dense.json");
  const Results wrapped = run_both(trace);
  CHECK(wrapped.outputs[0].values == Values{-98, -18, 46, 2});
  CHECK(wrapped.totals.writeback_overflows == 1);
  CHECK(wrapped.totals.zero_macs == 2);
  CHECK(run_both(trace, arch_with({"writeback.overflow=saturate"})).outputs[0].values ==
        Values{127, -18, 46, 2});
}

TEST_CASE("the bias is added exactly, after the accumulator has wrapped") {
  const Results results = run_both(one_op(R"("x": {"shape": [1, 2], "bits": 8, "data": [100, 100]},
      "w": {"shape": [2, 1], "bits": 2, "data": [1, 1]}, "b": {"shape": [1], "bits": 32, "data": [100000]},
      "y": {"shape": [1, 1], "bits": 32})",
                                          R"("op": "matmul", "inputs": ["x", "w", "b"])"),
                                   arch_with({"mac.accumulator_bits=8"}));
  CHECK(results.outputs[0].values == Values{100000 + 200 - 256});
  CHECK(results.totals.accumulator_overflows == 1);
  CHECK(results.totals.writeback_overflows == 0);
}

TEST_CASE("shifts past every width and the most negative value are exact") {
  const auto result = [](std::string_view keys) {
    return run_both(
               one_op(
                   R"("x": {"shape": [2, 1], "bits": 8, "data": [-128, 1]}, "w": {"shape": [1, 1], "bits": 2, "data": [-1]},
        "y": {"shape": [2, 1], "bits": 8})",
                   fmt::format(R"("op": "matmul", "inputs": ["x", "w"], {})", keys)))
        .outputs[0]
        .values;
  };
  CHECK(result(R"("overflow": "wrap")") == Values{-128, -1});
  CHECK(result(R"("shift": 500, "round": "floor")") == Values{0, -1});
  CHECK(result(R"("shift": 500)") == Values{0, 0});
  CHECK(result(R"("shift": -500)") == Values{127, -128});
  CHECK(result(R"("shift": -500, "overflow": "wrap")") == Values{0, 0});
}

TEST_CASE("an unsigned 32-bit output keeps its top bit") {
  CHECK(run_both(one_op(R"("x": {"shape": [1, 1], "bits": 16, "signed": false, "data": [65535]},
      "y": {"shape": [1, 1], "bits": 32, "signed": false})",
                        R"("op": "matmul", "inputs": ["x", "x"])"))
            .outputs[0]
            .values == Values{4294836225});
}

TEST_CASE("heads side by side are multiplied one by one") {
  // Head 0 is [[1, 2], [5, 6]] and head 1 [[3, 4], [7, 8]]; each times its own transpose.
  CHECK(
      run_both(
          one_op(
              R"("x": {"shape": [2, 4], "bits": 8, "data": [1, 2, 3, 4, 5, 6, 7, 8]}, "y": {"shape": [2, 2, 2], "bits": 8})",
              R"("op": "batched_matmul", "inputs": ["x", "x"], "heads": 2, "transpose_b": true)"))
          .outputs[0]
          .values == Values{5, 17, 17, 61, 25, 53, 53, 113});
}

TEST_CASE("add aligns the fracs and repeats its second operand") {
  CHECK(run_both(one_op(R"("x": {"shape": [2, 2], "bits": 8, "frac": 1, "data": [1, 2, 3, 4]},
      "b": {"shape": [2], "bits": 8, "frac": 3, "data": [2, -8]}, "y": {"shape": [2, 2], "bits": 8, "frac": 2})",
                        R"("op": "add", "inputs": ["x", "b"])"))
            .outputs[0]
            .values == Values{3, 0, 7, 4});
}

TEST_CASE("the vector ops give the real functions' values, rounded to the output's frac") {
  const auto result = [](std::string_view op) {
    return run_both(one_op(R"("x": {"shape": [4], "bits": 8, "frac": 4, "data": [-16, 0, 16, 32]},
        "g": {"shape": [4], "bits": 8, "frac": 2, "data": [4, 4, 8, -4]}, "b": {"shape": [4], "bits": 8, "frac": 1, "data": [0, 1, 0, 2]},
        "y": {"shape": [4], "bits": 16, "frac": 10})",
                           op))
        .outputs[0]
        .values;
  };
  // Of -1, 0, 1, 2. Their mean is 0.5 and their deviation 1.118.
  CHECK(result(R"("op": "layer_norm", "inputs": ["x", "g", "b"])") == Values{-1374, 54, 916, -350});
  CHECK(result(R"("op": "layer_norm", "inputs": ["x", "g"], "epsilon": 1)") ==
        Values{-1024, -341, 683, -1024});
  CHECK(result(R"("op": "softmax", "inputs": ["x"])") == Values{33, 89, 243, 659});
  CHECK(result(R"("op": "gelu", "inputs": ["x"])") == Values{-162, 0, 862, 2001});
}

TEST_CASE("a projection is audited, and its hidden states' energies are reported") {
  // z has energy 100 / 16 / 2 and h 25 / 16 / 2, so the first sample is halved. The second is within its
  // bound.
  const Results results = run_both(example("projection.json"));
  CHECK(results.outputs[0].values == Values{3, -4, 1, 1});
  CHECK(results.layers[0].projection ==
        ProjectionAudit{.v_max = 1, .states = 2, .scaled = 1, .least_kept = 1});
  CHECK(results.hidden_states ==
        std::vector<HiddenState>{{"h", 25.0 / 32, 25.0 / 32}, {"next", 27.0 / 64, 25.0 / 32}});
}

TEST_CASE("v_max counts as the decimal that was typed") {
  // 0.29 * 100 is 28.999... in floating point. The bound is 29, which 5^2 + 2^2 meets.
  std::string zeros;
  for (int i = 0; i < 98; ++i) zeros += ", 0";
  const Results results = run_both(one_op(
      fmt::format(
          R"("x": {{"shape": [100], "bits": 8, "data": [5, 2{}]}}, "y": {{"shape": [100], "bits": 8}})",
          zeros),
      R"("op": "project", "inputs": ["x", "x"], "v_max": 0.29)"));
  CHECK(results.layers[0].projection->scaled == 0);
}

TEST_CASE("a class is the largest real value summed over steps, and the lowest on a tie") {
  const auto correct = [](std::string_view scale) {
    return run_both(
               one_op(
                   fmt::format(
                       R"("x": {{"shape": [2], "bits": 8, "data": [9, 0, 0, 10,  3, 1, 1, 3,  4, 0, 0, 3]}},
        "b": {{"shape": [2], "bits": 2, "data": [0, 0]}}, "y": {{"shape": [2], "bits": 8, "scale": {}}})",
                       scale),
                   R"("op": "add", "inputs": ["x", "b"])",
                   R"("samples": 3, "steps": 2, "labels": [1, 0, 0],)"))
        .correct;
  };
  CHECK(correct("1") == 3);
  CHECK(correct("[1, 2]") == 1);
  CHECK(correct("[0.3, 0.4]") == 2);  // In the last sample, 4 x 0.3 ties with 3 x 0.4.
}

TEST_CASE("labels for each position give the accuracy of positions and the mIoU") {
  // Summed over the steps, the classes are 0, 1, 2 and then 1, 0, 3. Classes 3 and 4 are scored nowhere.
  const Results results = run_both(one_op(
      R"("x": {"shape": [3, 5], "bits": 8, "data": [
        1, 1, 0, 0, 0,  3, 2, 0, 0, 0,  0, 0, 1, 0, 0,   0, 0, 0, 0, 0,  0, 2, 3, 0, 0,  0, 0, 0, 0, 0,
        0, 5, 0, 0, 0,  0, 0, 0, 0, 0,  0, 0, 0, 1, 0,   4, 0, 0, 0, 0,  1, 0, 0, 0, 0,  0, 0, 0, 0, 0]},
        "b": {"shape": [5], "bits": 2, "data": [0, 0, 0, 0, 0]}, "y": {"shape": [3, 5], "bits": 8})",
      R"("op": "add", "inputs": ["x", "b"])", R"("samples": 2, "steps": 2, "labels": [0, 1, 1, 1, 0, -1],)"));
  CHECK(results.correct == 4);
  CHECK(results.labelled() == 5);
  CHECK(results.segmentation->accuracy() == 0.8);
  CHECK(results.segmentation->miou() == Approx((2.0 / 2 + 2.0 / 3 + 0.0 / 1) / 3));
}

TEST_CASE("the checksum is the CRC-32 of the outputs, one after another, as 32-bit words") {
  for (int seed = 0; seed < 20; ++seed) {
    test::Random random(seed);
    const Results results = test::run_fast(test::random_trace(random));
    std::vector<std::uint32_t> words;
    for (const Output& output : results.outputs)
      words.insert(words.end(), output.values.begin(), output.values.end());
    REQUIRE(results.outputs_crc32 ==
            crc32_z(0, reinterpret_cast<const Bytef*>(words.data()), 4 * words.size()));
  }
}

TEST_CASE("a layer too large to be packed whole gives the plain sums") {
  test::Scratch scratch;
  constexpr std::size_t kCols = 1100;
  constexpr std::size_t kDepth = 4100;
  const traces::Trace trace =
      traces::read_topology(scratch.write("t.csv", "Layer,M,N,K\nbig,2,1100,4100\n"), 2, 7);
  std::vector<fixed::Value> x(4 * kDepth);
  std::vector<fixed::Value> w(kDepth * kCols);
  trace.tensors[0].data->read(0, x);
  trace.tensors[1].data->read(0, w);
  Values expected(4 * kCols);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    double sum = 0;
    for (std::size_t k = 0; k < kDepth; ++k) sum += x[i / kCols * kDepth + k] * w[k * kCols + i % kCols];
    expected[i] = std::clamp(std::lrint(std::ldexp(sum, trace.tensors[2].frac)), -128L, 127L);
  }
  CHECK(test::run_fast(trace).outputs[0].values == expected);
}

TEST_CASE("with shapes alone, the density sets how many MACs have a zero operand") {
  const traces::Trace trace = test::product_shapes(10, 10, 10);
  const Design design = fit_design({}, trace);
  CHECK(run_fast_engine(trace, design, {.density = 0.5}).totals.zero_macs == 750);
  CHECK(run_cycle_engine(trace, design).totals.zero_macs == 0);
  CHECK(!run_fast_engine(trace, design).outputs_crc32);
}

}  // namespace
}  // namespace fxsim::models
