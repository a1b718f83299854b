#include "traces/reader.hpp"

#include <catch2/catch.hpp>

#include "tests/scratch.hpp"
#include "traces/decimal.hpp"
#include "traces/trace_writer.hpp"

namespace fxsim::traces {
namespace {

using Catch::Contains;
using Values = std::vector<fixed::Value>;

Json dense() { return read_json(test::project_file("traces/examples/dense.json")); }

/// A safetensors file, put together by hand.
std::string safetensors(const std::string& header, const std::string& data) {
  std::string length(8, '\0');
  length[0] = static_cast<char>(header.size());
  return length + header + data;
}

Values values_of(const Trace& trace, const std::string& name, std::size_t count) {
  Values values(count);
  for (const Tensor& tensor : trace.tensors) {
    if (tensor.name == name) tensor.data->read(0, values);
  }
  return values;
}

TEST_CASE("a faulty trace is refused with its file, its place and the cause") {
  const auto [place, value, message] = GENERATE(table<std::string, std::string, std::string>({
      {"/fxsim_trace", "2", "fxsim_trace: version 2 is newer"},
      {"/sample", "1", R"(unknown key "sample"; did you mean "samples"?)"},
      {"/samples", "2", "tensors.x.data: it has 6 values, but [2, 1, 2, 3] needs 12"},
      {"/tensors/x/bits", "33", "tensors.x.bits: expected a whole number from 1 to 32, but found 33"},
      {"/tensors/x/bits", "17", R"(ops[0] "dense": "x" has 17 bits, but matmul takes at most 16)"},
      {"/tensors/x/data/4", "128",
       "tensors.x.data[4]: expected a whole number from -128 to 127, but found 128"},
      {"/tensors/x/data/1", "0.5", "tensors.x.data[1]: expected a whole number"},
      {"/tensors/x/shape", "[2, 0]", "tensors.x.shape[1]: expected a whole number from 1"},
      {"/tensors/x/shape", "[4294967296, 4294967296]", "tensors.x.shape: it has more than"},
      {"/tensors/w/shape", "[2, 3]", R"(ops[0] "dense": "x" is [2, 3] but "w" is [2, 3])"},
      {"/tensors/w", R"({"shape": [3, 2], "bits": 8})", "tensors.w: it has no data and no op writes it"},
      {"/tensors/y/shape", "[4]", R"(ops[0] "dense": "y" is [4], but this op needs it to be [2, 2])"},
      {"/tensors/y/scale", "[1, 2, 3]", "tensors.y.scale: it has 3 numbers for 2 channels"},
      {"/tensors/y/data", "[1, 2, 3, 4]", R"(ops[0] "dense": output: "y" has data)"},
      {"/ops/0/op", R"("fft")", R"(ops[0] "dense": op: unknown op "fft"; the ops are matmul, )"},
      {"/ops/0/inputs/1", R"("W")",
       R"(ops[0] "dense": inputs[1]: there is no tensor "W"; did you mean "w"?)"},
      {"/ops/0/inputs", R"(["x"])", R"(ops[0] "dense": inputs: it has 1, but matmul takes x, w, bias)"},
      {"/ops/0/inputs/0", R"("y")", R"(ops[0] "dense": output: "y" is read before this op writes it)"},
      {"/ops/0/rounding", R"("floor")", R"(ops[0] "dense": unknown key "rounding"; did you mean "round"?)"},
      {"/ops/0/shift", "[1, 2, 3]",
       R"(ops[0] "dense": shift: it has 3 numbers, but the output has 2 channels)"},
      {"/ops/1", R"({"op": "gelu", "inputs": ["y"], "output": "y"})",
       R"(ops[1].output: "y" is already the output)"},
      {"/ops", "[]", "ops: a trace needs at least one op"},
      {"/outputs/0", R"("x")", R"(outputs[0]: no op writes "x")"},
      {"/labels", "[4]", "labels[0]: expected a whole number from 0 to 3"},
      {"/labels", "[-1]", "labels[0]: expected a whole number from 0 to 3"},
      {"/labels", "[-1, 2]", "labels[1]: expected a whole number from -1 to 1"},
      {"/labels", "[0, 0, 0]", "labels: it has 3 values; give [1] for a class a sample, or [1, 2] for"},
      {"/tensors/w/data", R"({"file": "a/../../w", "key": "w"})",
       R"(tensors.w.data: the file "a/../../w" must be in the trace's folder)"},
  }));
  Json trace = dense();
  trace[Json::json_pointer(place)] = Json::parse(value);
  CHECK_THROWS_WITH(parse_trace(trace, "t.json"), Catch::StartsWith("t.json: " + message));
}

TEST_CASE("a projection's tensors must share a frac, and keep their sign") {
  Json trace = read_json(test::project_file("traces/examples/projection.json"));
  SECTION("frac") {
    trace["tensors"]["h"]["frac"] = 3;
    CHECK_THROWS_WITH(parse_trace(trace, "t.json"), Contains(R"("h" has frac 3 but the output has 2)"));
  }
  SECTION("sign") {
    trace["tensors"]["next"]["signed"] = false;
    CHECK_THROWS_WITH(parse_trace(trace, "t.json"), Contains("the output must be too"));
  }
}

TEST_CASE("a payload of any integer type is read, and a faulty one is refused") {
  test::Scratch scratch;
  Json trace = dense();
  trace["tensors"]["w"]["data"] = {{"file", "p.safetensors"}, {"key", "w"}};
  const auto load = [&](std::string_view type, std::string_view shape, int end, const std::string& data) {
    scratch.write("p.safetensors",
                  safetensors(fmt::format(R"({{"w":{{"dtype":"{}","shape":{},"data_offsets":[0,{}]}}}})",
                                          type, shape, end),
                              data));
    return values_of(parse_trace(trace, scratch / "t.json"), "w", 6);
  };
  CHECK(load("I8", "[3,2]", 6, "\1\2\3\4\5\xff") == Values{1, 2, 3, 4, 5, -1});
  CHECK(load("I16", "[6]", 12, std::string("\xfe\xff\2\0\3\0\4\0\5\0\6\0", 12)) == Values{-2, 2, 3, 4, 5, 6});
  CHECK(load("I64", "[6]", 48, std::string(48, '\xff')) == Values(6, -1));
  CHECK_THROWS_WITH(load("U8", "[3,2]", 6, "\1\2\3\4\5\xff"),
                    Contains("p.safetensors: w: element 5 is 255, outside -128 to 127"));
  CHECK_THROWS_WITH(load("I8", "[2,3]", 6, "123456"), Contains("it is [2, 3], but [3, 2] is needed"));
  CHECK_THROWS_WITH(load("I8", "[6,0]", 0, ""), Contains("it is [6, 0], but [3, 2] is needed"));
  CHECK_THROWS_WITH(load("I8", "[3,2]", 6, "12345"), Contains("cut short"));
  CHECK_THROWS_WITH(load("I8", "[3,2]", 5, "12345"), Contains("5 bytes do not make a [3, 2] tensor"));
  CHECK_THROWS_WITH(load("F32", "[3,2]", 24, std::string(24, '\0')), Contains("it holds F32"));
  CHECK_THROWS_WITH(load("I8", "[4294967296,4294967296]", 0, ""), Contains("impossibly large"));
  scratch.write("p.safetensors", "PK not a payload");
  CHECK_THROWS_WITH(parse_trace(trace, scratch / "t.json"),
                    Contains("t.json: tensors.w.data: ") && Contains("not a safetensors file"));
}

TEST_CASE("a written trace reads back, and one that would not load leaves the old files alone") {
  test::Scratch scratch;
  TraceWriter writer("net", 2);
  writer.add_input({"x", {1, 2}, {12}}, Values{-2048, 2047, 5, 6});
  writer.add_constant({"w", {2, 1}, {8, false}}, Values{255, 0});
  writer.add_result({"y", {1, 1}, {8}});
  writer.add_op({{"op", "matmul"}, {"inputs", OrderedJson::array({"x", "w"})}, {"output", "y"}});
  writer.add_output("y");
  writer.write(scratch / "net.json");
  writer.add_output("missing");
  CHECK_THROWS_WITH(writer.write(scratch / "net.json"), Contains("there is no tensor"));

  CHECK_THROWS_WITH(writer.write(scratch / "net.w8"), Contains("must end in .json"));

  const Trace trace = read_trace(scratch / "net.json");
  CHECK(trace.payloads == std::vector{scratch / "net.payload.safetensors"});
  CHECK(values_of(trace, "x", 4) == Values{-2048, 2047, 5, 6});
  CHECK(values_of(trace, "w", 2) == Values{255, 0});
  CHECK(std::distance(std::filesystem::directory_iterator(scratch / ""), {}) == 2);
}

TEST_CASE("labels for each position are stored in a byte each") {
  const test::Scratch scratch;
  TraceWriter writer("net", 2);
  writer.add_input({"x", {2, 1, 128}, {8}}, Values(512));
  writer.add_result({"y", {2, 1, 128}, {8}});
  writer.add_op({{"op", "add"}, {"inputs", OrderedJson::array({"x", "x"})}, {"output", "y"}});
  writer.add_output("y");
  writer.set_labels(2, 128, [](std::size_t sample, std::span<fixed::Value> labels) {
    std::ranges::copy(sample == 0 ? Values{-1, 127} : Values{3, 0}, labels.begin());
  });
  writer.write(scratch / "net.json");
  const Trace trace = read_trace(scratch / "net.json");
  Values labels(4);
  trace.labels->read(0, labels);
  CHECK(trace.label_positions == 2);
  CHECK(labels == Values{-1, 127, 3, 0});
  CHECK(SafetensorsFile(trace.payloads.front()).at("labels").dtype == "I8");
}

TEST_CASE("a decimal times a power of two is floored exactly") {
  const auto floor_of = [](double number, std::uint64_t factor, int exponent) {
    return static_cast<std::uint64_t>(floor_of_product(number, factor, exponent, UINT64_MAX));
  };
  CHECK(floor_of(0.29, 100, 0) == 29);
  CHECK(floor_of(0.1, 10, 60) == std::uint64_t{1} << 60);
  CHECK(floor_of(1e-5, 4096, 18) == 10737);
  CHECK(floor_of(1200, 1, -4) == 75);
  CHECK(floor_of(0, 7, 7) == 0);
  CHECK(floor_of(1e30, 1, 128) == UINT64_MAX);
}

}  // namespace
}  // namespace fxsim::traces
