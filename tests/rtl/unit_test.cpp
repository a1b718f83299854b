#include <catch2/catch.hpp>
#include <cstdlib>

#include "rtl/unit_check.hpp"
#include "tests/scratch.hpp"

namespace fxsim::rtl {
namespace {

using Catch::Contains;
using test::Scratch;

models::Arch small_arch(std::vector<std::string> settings = {}) {
  settings.insert(settings.begin(), {"array.rows=3", "array.cols=2", "projection.lanes=3"});
  return models::read_arch({}, settings);
}

Sources example_mac() { return gather_sources({test::project_file("rtl/examples/pipelined_mac")}); }

/// Our RTL, with one piece of a module changed.
Sources with_bug(const std::string& module, const std::string& right, const std::string& wrong) {
  std::string text = built_in_modules().at(module + ".sv");
  REQUIRE_THAT(text, Contains(right));
  Scratch scratch;
  return gather_sources({scratch.write("mine.sv", text.replace(text.find(right), right.size(), wrong))});
}

/// Exports a unit, and runs the command that its README gives.
Finished under_icarus(const std::string& unit, const models::Arch& arch, const Sources& sources) {
  const Scratch scratch;
  export_unit(unit, arch, sources, 1, scratch / "out");
  const std::string readme = test::read_text(scratch / "out/README");
  const std::size_t start = readme.find("iverilog");
  return run_program("timeout", {"60", "sh", "-c", readme.substr(start, readme.find('\n', start) - start)},
                     scratch / "out");
}

void check_passes(const Finished& run) {
  INFO(run.errors);
  CHECK_THAT(run.output, Contains("fx_testbench: PASS"));
  CHECK(run.status == 0);
}

void check_fails(const Finished& run, const std::string& verdict) {
  INFO(run.errors);
  CHECK_THAT(run.output, Contains(verdict) && !Contains("PASS"));
  CHECK(run.status != 0);
}

/// Gives Verilator's builds a cache of their own.
class EmptyCache {
 public:
  EmptyCache() {
    if (const char* folder = std::getenv(kVariable)) earlier_ = folder;
    setenv(kVariable, (scratch_ / "cache").c_str(), 1);
  }
  ~EmptyCache() { setenv(kVariable, earlier_.c_str(), 1); }

 private:
  static constexpr const char* kVariable = "FXSIM_CACHE_DIR";
  Scratch scratch_;
  std::string earlier_;
};

TEST_CASE("every exported unit passes under Icarus") {
  using Settings = std::vector<std::string>;
  const Settings settings =
      GENERATE(Settings{},
               Settings{"mac.overflow=saturate", "mac.pipeline_stages=4", "mac.input_bits=5",
                        "mac.weight_bits=3", "mac.accumulator_bits=7", "array.rows=2", "array.cols=5"},
               Settings{"mac.input_bits=32", "mac.weight_bits=32", "mac.accumulator_bits=64", "array.rows=1",
                        "array.cols=1", "projection.lanes=1"});
  for (const std::string& unit : unit_names()) {
    CAPTURE(unit, settings);
    check_passes(under_icarus(unit, small_arch(settings), gather_sources({})));
  }
}

TEST_CASE("an exported unit with a planted bug fails under Icarus") {
  using Text = std::string;
  const auto [unit, module, right, wrong] = GENERATE(table<Text, Text, Text, Text>({
      {"mac", "fx_mac", "input_signed_i & input_i[INPUT_BITS-1]", "1'b0"},
      {"mac", "fx_mac", "weight_signed_i & weight_i", "weight_i"},
      {"mac", "fx_mac", "? ~Greatest", "? -Greatest"},
      {"mac", "fx_mac", "en_i && nonzero", "nonzero"},
      {"pe_array", "fx_pe_array", ".STAGES(j))", ".STAGES(j + 1))"},
      {"pe_array", "fx_mac", "SATURATE == 0 || fits", "1'b1"},
      {"writeback", "fx_writeback", "half & (more | halves[1])", "half"},
      {"writeback", "fx_writeback", "(half | more)", "half"},
      {"writeback", "fx_writeback", "wanted < 0 ? 10'd0 : wanted", "wanted"},
      {"writeback", "fx_writeback", "10'd0 : wanted", "10'd0 : wanted & 10'd63"},
      {"writeback", "fx_writeback", " || !saturate_i", ""},
      {"projection", "fx_projection", "steps = rank > cut_q", "steps = 1'b0"},
      {"projection", "fx_projection", "<= dear_left_d;", "< dear_left_d;"},
      {"projection", "fx_projection", "positive_edge + DATA_BITS'(negative)", "positive_edge"},
      {"projection", "fx_projection", " || left_d > slack_q", ""},
      {"projection", "fx_projection", "h_energy_q < cap_i ? h_energy_q : cap_i", "h_energy_q"},
  }));
  CAPTURE(module, right);
  check_fails(under_icarus(unit, small_arch({"mac.overflow=saturate"}), with_bug(module, right, wrong)),
              "FAIL: result");
}

TEST_CASE("an unknown, an extra or a missing result fails under Icarus") {
  const auto run = [](const std::string& right, const std::string& wrong) {
    return under_icarus("writeback", small_arch(), with_bug("fx_writeback", right, wrong));
  };
  check_fails(run("} = fitted_q", "} = 'x"), "of results_o is x");
  check_fails(run("valid_o <= 1'b0", "valid_o <= 1'bx"), "a handshake output is X");
  check_fails(run("valid_o <= valid_i", "valid_o <= 1'b0"), "TIME-OUT: fx_writeback hung");
  // It speaks again after 100 edges of rest, which it has only at the end.
  check_fails(run("else if (en_i) valid_o <= valid_i;\n  end",
                  "else if (en_i) valid_o <= valid_i || rest == 100;\n  end\n"
                  "int rest; always @(posedge clk_i) if (en_i) rest <= valid_i ? 0 : rest + 1;"),
              "an extra result");
}

TEST_CASE("the example MAC saturates, and works in the array, under Icarus") {
  check_passes(
      under_icarus("mac", small_arch({"mac.overflow=saturate", "mac.weight_bits=5"}), example_mac()));
  check_passes(under_icarus("pe_array", small_arch(), example_mac()));
}

TEST_CASE_METHOD(EmptyCache, "the example MAC passes alone at its own latency") {
  const UnitResult result = check_unit("mac", small_arch({"mac.pipeline_stages=1"}), example_mac(), 1);
  CHECK(result.mismatch.empty());
  CHECK(result.match);
  CHECK(result.compared_values > 800);
}

TEST_CASE_METHOD(EmptyCache, "a unit's wrong value is told with its inputs") {
  const UnitResult result = check_unit(
      "mac", small_arch(), with_bug("fx_mac", "input_signed_i & input_i[INPUT_BITS-1]", "1'b0"), 1);
  CHECK_FALSE(result.match);
  CHECK_FALSE(result.timed_out);
  CHECK_THAT(result.mismatch, Contains("fx_mac: result 0, lane 0 of sum_o: expected 16384, found -16384") &&
                                  Contains("signed 8-bit inputs [-128] times signed 8-bit weights [-128]"));
}

TEST_CASE_METHOD(EmptyCache, "a hung unit ends in a time-out that names it") {
  const UnitResult result =
      check_unit("projection", small_arch(),
                 with_bug("fx_projection_scale", "last_o = left_q == 7'd1", "last_o = 1'b0"), 1);
  CHECK_FALSE(result.match);
  CHECK(result.timed_out);
  CHECK_THAT(result.mismatch, Contains("fx_projection hung"));
}

TEST_CASE("a unit check refuses an unknown unit, and RTL that the unit does not use") {
  CHECK_THROWS_WITH(check_unit("adder", small_arch(), gather_sources({}), 1), Contains("mac, pe_array"));
  CHECK_THROWS_WITH(check_unit("writeback", small_arch(), example_mac(), 1),
                    Contains("replaces fx_mac, which fx_writeback does not use"));
}

TEST_CASE("an export overwrites an earlier export, but no file that was edited") {
  Scratch scratch;
  const auto export_with = [&](std::uint64_t seed) {
    export_unit("mac", small_arch(), gather_sources({}), seed, scratch / "");
    return test::read_text(scratch / "expected.hex");
  };
  const std::string first = export_with(1);
  CHECK(export_with(2) != first);
  CHECK(export_with(1) == first);

  const std::string edited = "// Mine.\n" + test::read_text(scratch / "fx_mac.sv");
  scratch.write("fx_mac.sv", edited);
  CHECK_THROWS_WITH(export_with(2), Contains("fx_mac.sv: the export would overwrite"));
  CHECK(test::read_text(scratch / "fx_mac.sv") == edited);
  CHECK(test::read_text(scratch / "expected.hex") == first);
}

}  // namespace
}  // namespace fxsim::rtl
