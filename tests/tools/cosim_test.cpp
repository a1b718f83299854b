#include <boost/algorithm/string/replace.hpp>
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "support/json.hpp"
#include "tests/scratch.hpp"

namespace fxsim {
namespace {

using Catch::Contains;

class Bench : public test::Scratch {
 public:
  /// Runs cosim on the smallest design, with a MAC that is ours but for one piece of its text.
  Finished with_mac(const std::string& right, const std::string& wrong, std::vector<std::string> more = {}) {
    const std::string mac = test::read_text(test::project_file("rtl/hdl/fx_mac.sv"));
    REQUIRE_THAT(mac, Contains(right));
    write("my rtl/mac.sv", boost::replace_first_copy(mac, right, wrong));
    more.insert(more.end(), {"--rtl", "my rtl"});
    return cosim(more);
  }

  Finished cosim(const std::vector<std::string>& more, const std::string& variable = "LC_ALL=C") {
    std::vector<std::string> arguments{"FXSIM_CACHE_DIR=the cache",
                                       variable,
                                       FXSIM_PROGRAM,
                                       "cosim",
                                       test::project_file("traces/examples/dense.json"),
                                       "--json"};
    for (const char* setting : {"array.rows=1", "array.cols=1", "projection.lanes=1"})
      arguments.insert(arguments.end(), {"--set", setting});
    arguments.insert(arguments.end(), more.begin(), more.end());
    return run_program("env", arguments, *this / "");
  }
};

TEST_CASE("cosim takes the user's module in place of ours, and builds it once") {
  Bench bench;
  const Finished first = bench.with_mac("endmodule", "initial $fdisplay(1, \"hello\"); endmodule");
  CAPTURE(first.errors);
  REQUIRE(first.status == 0);
  const Json report = Json::parse(first.output);
  CHECK(report["match"] == true);
  CHECK(report["replaced"] == Json{"fx_mac"});
  CHECK(report["rtl_cycles"] == report["cycles"]);
  CHECK(report["exercised"]["wraps"] == 1);
  CHECK(report["exercised"]["rounding_ties"] == 2);  // 157.5 and -17.5
  CHECK_THAT(first.errors, Contains("building") && Contains("hello"));

  bench.write("files.f", "// a list\n\"my rtl/mac.sv\"\n");
  const Finished second = bench.cosim({"--rtl", "files.f", "--back-pressure", "0.5"});
  CAPTURE(second.errors);
  CHECK(second.status == 0);
  CHECK(Json::parse(second.output)["cycles"] > report["cycles"]);
  CHECK_THAT(bench.cosim({"--rtl", "my rtl"}).errors, !Contains("building"));
}

TEST_CASE("cosim exits with 1 on a mismatch, explains it and writes its waveform") {
  Bench bench;
  const Finished run = bench.with_mac("weight_signed_i & weight_i[WEIGHT_BITS-1]", "1'b0");
  REQUIRE(run.status == 1);
  const Json mismatch = Json::parse(run.output)["mismatch"];
  CHECK(mismatch["unit"] == "pe_array");
  CHECK(mismatch["element"] == "y[0, 1]");
  CHECK(mismatch["expected"] == -1120);
  CHECK(mismatch["found"] == -1120 + 80 * 256);
  CHECK(std::filesystem::exists(bench / "fxsim-mismatch.vcd"));
}

TEST_CASE("cosim times out on RTL that loops within a cycle") {
  Bench bench;
  const Finished run = bench.with_mac(
      "endmodule", "always @(posedge clk_i) while (rst_ni && en_i && input_i != 0) $fflush; endmodule",
      {"--timeout", "1"});
  CHECK(run.status == 1);
  CHECK(Json::parse(run.output)["timed_out"] == true);
  CHECK_THAT(run.output, Contains("fx_mac"));
}

TEST_CASE("cosim exits with 2 for RTL that does not compile or replaces nothing, and with no Verilator") {
  Bench bench;
  const auto check = [](const Finished& run, const std::string& message) {
    CHECK(run.status == 2);
    CHECK(run.output.empty());
    CHECK_THAT(run.errors, Contains(message));
  };
  check(bench.with_mac("assign product = x * w;", "assign product = x * ;"), "my_rtl/mac.sv:");
  check(bench.with_mac("module fx_mac", "module my_mac"), "no module there replaces one of ours");
  check(bench.with_mac("module fx_mac", "module fx_pe; endmodule module fx_mac"),
        "no module uses your fx_mac");
  check(bench.cosim({"--rtl", "my rtl", "--vcd", "my rtl/mac.sv"}), "must end in .vcd");
  check(bench.cosim({"--rtl", "none.sv"}), "none.sv: cannot be read");
  check(bench.cosim({}, "PATH=/nowhere"), "cosim needs Verilator");
}

}  // namespace
}  // namespace fxsim
