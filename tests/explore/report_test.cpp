#include "explore/report.hpp"

#include <boost/algorithm/string.hpp>
#include <catch2/catch.hpp>
#include <limits>
#include <nlohmann/json.hpp>

#include "explore/terminal.hpp"
#include "tests/scratch.hpp"

namespace fxsim::explore {
namespace {

using Catch::Contains;

/// The default 8 x 16 array at 250 MHz.
energy::Hardware hardware() {
  energy::Hardware design;
  design.input_bits = 12;
  design.weight_bits = 12;
  design.accumulator_bits = 30;
  return design;
}

/// Ten samples through a matmul and a projection.
models::Results example() {
  energy::Counters matmul{.cycles = 1500,
                          .compute_cycles = 1200,
                          .stall_cycles = 300,
                          .macs = 64'000,
                          .writebacks = 400,
                          .accumulator_overflows = 2,
                          .writeback_overflows = 3};
  matmul.memories[energy::kInput] = {1000, 500, 100, 50};
  matmul.memories[energy::kDram] = {500, 400, 50, 40};
  const energy::Counters project{.cycles = 500, .compute_cycles = 500, .projection_multiplies = 800};
  const models::HiddenState state{"h1", 0.25, 0.5};

  models::Results results;
  results.trace = "net";
  results.samples = 10;
  results.steps = 1;
  results.layers = {{"fc", "matmul", matmul, {}, {}},
                    {"bound", "project", project, state, models::ProjectionAudit{0.75, 10, 4, 0, 0.98}}};
  results.totals = matmul;
  results.totals.add(project);
  results.hidden_states = {{"h0", 0.375, 0.625}, state};
  results.correct = 9;
  results.outputs_crc32 = 0xFFFF'FFFF;
  return results;
}

Report report_of(const models::Results& results, const energy::Hardware& design = hardware()) {
  return {results, energy::costs_of(design), {{"schedule", {{"batch", 5}}}}, {"fast", "AVX2", 2, 0.5}};
}

Json json_of(const models::Results& results) { return Json::parse(report_of(results).json()); }

double sum_of(const Json& parts) {
  double sum = 0;
  for (const Json& part : parts) sum += part.get<double>();
  return sum;
}

std::vector<std::string> split(const std::string& text, const char* separator) {
  std::vector<std::string> pieces;
  boost::iter_split(pieces, text, boost::first_finder(separator));
  return pieces;
}

TEST_CASE("the JSON holds the totals and what follows from them") {
  const Json json = json_of(example());
  CHECK(json["cycles"] == 2000);
  CHECK(json["stall_cycles"] == 300);
  CHECK(json["utilization"] == 0.25);
  CHECK(json["overflows"] == Json{{"accumulator", 2}, {"writeback", 3}});
  CHECK(json["accuracy"] == 0.9);
  CHECK(json["outputs_crc32"] == 4294967295U);
  CHECK(json["time_ms"].get<double>() == Approx(0.008));
  CHECK(json["latency_ms"].get<double>() == Approx(0.004));
  CHECK(json["throughput"].get<double>() == Approx(1.25e6));
  CHECK(json["power_mw"].get<double>() == Approx(json["energy_pj"].get<double>() / 8000));
  CHECK(json["memories"]["input"]["element_reads"] == 1000);
  CHECK(json["memories"]["input"]["read_pj"].get<double>() == Approx(100 * 20.3074));
  CHECK(json["memories"]["dram"]["write_pj"] == 40 * 128 * 8);
  CHECK(json["hidden_states"][0] == Json{{"tensor", "h0"}, {"mean_energy", 0.375}, {"max_energy", 0.625}});
  CHECK(json["layers"][1]["projection"]["v_max"] == 0.75);
  CHECK(json["projection"]["least_kept"] == 0.98);
  CHECK(json["feasible"] == true);
  CHECK(json["warnings"] == Json::array());
  CHECK(json["arch"]["schedule"]["batch"] == 5);
  CHECK(json["host"]["macs_per_second"] == 128'000);
  CHECK_THAT(json["coefficients"]["srams"]["input"]["read_pj"]["source"], Contains("CACTI"));
}

TEST_CASE("parts add up to their total, and layers to the run") {
  const Json json = json_of(example());
  CHECK(json["energy"]["leakage"] > 0);
  CHECK(sum_of(json["energy"]) == Approx(json["energy_pj"].get<double>()));
  CHECK(sum_of(json["area"]) == Approx(json["area_mm2"].get<double>()));
  CHECK(sum_of(json["layers"][0]["energy"]) + sum_of(json["layers"][1]["energy"]) ==
        Approx(json["energy_pj"].get<double>()));
}

TEST_CASE("nothing outside host depends on how the run was made") {
  const models::Results results = example();
  const auto without_host = [&results](const Host& host) {
    Json json =
        Json::parse(Report(results, energy::costs_of(hardware()), OrderedJson::object(), host).json());
    json.erase("host");
    return json;
  };
  CHECK(without_host({"fast", "AVX2", 8, 0}) == without_host({"cycle", "SSE4", 1, 3}));
}

TEST_CASE("a segmentation's accuracy is a share of the labelled positions") {
  models::Results results = example();
  CHECK_FALSE(json_of(results).contains("miou"));
  traces::Confusion& confusion = results.segmentation.emplace();
  for (const int label : {0, 0, 0, 1, -1}) confusion.add(label, 0);
  results.correct = confusion.correct();
  const Json json = json_of(results);
  CHECK(json["accuracy"] == 0.75);
  CHECK(json["labelled_positions"] == 4);
  CHECK(json["miou"] == 0.375);
  CHECK_THAT(report_of(results).table(), Catch::Contains("3 of 4 positions") && Catch::Contains("37.50%"));
}

TEST_CASE("a run with shapes alone states its density, and nothing that needs values") {
  models::Results results = example();
  results.assumed_density = 0.5;
  results.layers.pop_back();
  results.hidden_states.clear();
  results.correct.reset();
  results.outputs_crc32.reset();
  const Json json = json_of(results);
  CHECK(json["assumed_density"] == 0.5);
  for (const char* key :
       {"overflows", "accuracy", "outputs_crc32", "outputs", "hidden_states", "projection"}) {
    CHECK_FALSE(json.contains(key));
  }
  CHECK_THAT(report_of(results).table(), Contains("density of 0.5") && !Contains("overflows"));
  CHECK_THAT(report_of(results).csv(), !Contains("overflows"));
}

TEST_CASE("outputs are exact flat lists, each on one line") {
  models::Results results = example();
  results.outputs = {{"y", {-96, 0, 4294967295}}, {"a \"b\"\n[", {}}, {"z", {7}}};
  CHECK(json_of(results)["outputs"] ==
        Json{{"y", {-96, 0, 4294967295}}, {"a \"b\"\n[", Json::array()}, {"z", {7}}});
  CHECK_THAT(report_of(results).json(), Contains("[-96,0,4294967295]"));
}

TEST_CASE("an infeasible design and a broken bound are reported") {
  models::Results results = example();
  results.layers[1].projection->bound_violations = 1;
  energy::Hardware design = hardware();
  design.clock_mhz = 529;
  const Report report = report_of(results, design);
  REQUIRE(report.warnings().size() == 2);
  CHECK_THAT(report.warnings()[1], Contains("above their bound"));
  CHECK(Json::parse(report.json())["feasible"] == false);
  CHECK(Json::parse(report.json())["warnings"] == report.warnings());
  CHECK_THAT(report.table(), Contains("NOT FEASIBLE"));
}

TEST_CASE("a layer's bottleneck is the largest part of its longer side, and the run's has the most cycles") {
  models::Results results = example();
  energy::Counters& count = results.layers[0].counters;
  const auto bottleneck = [&results] { return json_of(results)["layers"][0]["bottleneck"]; };
  count = {.cycles = 400, .compute_cycles = 100, .latency_cycles = 20, .macs = 1};
  count.memories[energy::kWeight].wait_cycles = 90;
  count.memories[energy::kDram] = {.word_reads = 150, .transfer_cycles = 150};
  CHECK(bottleneck() == "array");
  count.latency_cycles = 50;
  CHECK(bottleneck() == "DRAM bandwidth");
  count.memories[energy::kWeight].wait_cycles = 210;
  CHECK(bottleneck() == "weight port");
  // Both ports are waited for in the same cycles.
  count.memories[energy::kInput].wait_cycles = 200;
  count.latency_cycles = 200;
  CHECK(bottleneck() == "DRAM latency");
  CHECK(json_of(results)["bottleneck"] == "projection lanes");
  CHECK_THAT(report_of(results).table(), Contains("25.0% of the cycles; see projection.lanes"));
  CHECK_THAT(report_of(results).csv(), Contains("fc,matmul,DRAM latency,"));
}

TEST_CASE("layers that are left to the host are listed in every form") {
  models::Results results = example();
  results.layers.push_back({"up", "host", {}, {}, {}, {}, "=Resize"});
  CHECK(json_of(results)["host_layers"] == Json{"up"});
  CHECK(json_of(results)["layers"][2]["host_op"] == "=Resize");
  CHECK_THAT(report_of(results).csv(), Contains("up,host,host,") && Contains(",'=Resize"));
  CHECK_THAT(report_of(results).table(),
             Contains("1 layer left to the host, whose time and energy are not counted: 1 =Resize"));
}

TEST_CASE("the CSV has a row for each layer, with the JSON's figures") {
  const std::vector<std::string> lines = split(report_of(example()).csv(), "\r\n");
  REQUIRE(lines.size() == 4);
  CHECK(lines[3].empty());
  const std::vector<std::string> header = split(lines[0], ",");
  const auto cell = [&](std::size_t line, std::string_view column) {
    const std::vector<std::string> cells = split(lines[line], ",");
    REQUIRE(cells.size() == header.size());
    return cells.at(std::find(header.begin(), header.end(), column) - header.begin());
  };
  CHECK(cell(1, "name") == "fc");
  CHECK(cell(1, "memories.input.word_reads") == "100");
  CHECK(cell(1, "hidden_state.max_energy").empty());
  CHECK(cell(2, "hidden_state.max_energy") == "0.5");
  CHECK(std::stod(cell(2, "energy_pj")) == json_of(example())["layers"][1]["energy_pj"]);
}

TEST_CASE("a layer's name stays text in the CSV") {
  const auto [name, cell] = GENERATE(table<std::string, std::string>({{"=1+1", "'=1+1"},
                                                                      {"-x", "'-x"},
                                                                      {"\t@x", "\"'\t@x\""},
                                                                      {"a-b", "a-b"},
                                                                      {"a; b", "\"a; b\""},
                                                                      {"a,\"b\"\nc", "\"a,\"\"b\"\"\nc\""}}));
  models::Results results = example();
  results.layers[0].name = name;
  CHECK_THAT(report_of(results).csv(), Contains("\r\n" + cell + ",matmul,"));
}

TEST_CASE("the table ends on the summary, with units") {
  const std::string table = report_of(example()).table();
  CHECK_THAT(table.substr(table.rfind("\n\n")),
             Contains("Summary of net: 10 samples") && Contains("90.00% (9 of 10 samples)") &&
                 Contains("8.00 us in all") && Contains("1,250,000 samples/s") &&
                 Contains("3 in 400 write-backs (0.7500%)") && Contains(" mm2"));
  CHECK_THAT(table, Contains("2.03 nJ") && Contains("0.6250") && Contains("Horowitz"));
}

TEST_CASE("the table fits the terminal and holds no control character, whatever the names and counts") {
  const std::string name =
      GENERATE(std::string(500, 'x'), std::string("\x1b[2J\r\n\x7f\xc2\x9b"), std::string("\xff\xe2"));
  const std::uint64_t count =
      GENERATE(std::uint64_t{0}, std::uint64_t{999'999}, std::numeric_limits<std::uint64_t>::max());
  models::Results results = example();
  for (const auto& counter : energy::kCounters) results.totals.*counter.member = count;
  results.totals.memories.fill({count, count, count, count});
  results.layers[0] = {name, "batched_matmul", results.totals, {}, {}};
  results.layers.push_back(
      {.name = name, .op = "host", .counters = {}, .hidden_state = {}, .projection = {}, .host_op = name});
  results.trace = results.hidden_states[0].tensor = name;
  energy::Hardware design = hardware();
  design.srams[energy::kActivation] = {.kib = 19328, .word_bits = 1024, .buffers = 1};
  design.srams[energy::kInput].has_macro = true;
  design.srams[energy::kInput].macro = {.depth = 8, .width = 8, .figures = {1.0}, .source = name};

  const Report report = report_of(results, design);
  for (const std::string& line : split(report.table(), "\n")) {
    INFO(line);
    CHECK(line.size() <= 110);
    CHECK(boost::all(line, boost::is_from_range(' ', '~')));
    CHECK_THAT(line, !Contains("nan") && !Contains("inf"));
  }
  CHECK_THAT(report.table(), Contains("activation_sram  19328 KiB"));
  CHECK(Json::parse(report.json())["cycles"] == count);
}

TEST_CASE("figures are rounded without changing what they say") {
  CHECK(with_prefix(1.234e-6, "J") == "1.23 uJ");
  CHECK(with_prefix(999.7e-9, "J") == "1.00 uJ");
  CHECK(with_prefix(0, "J") == "0 J");
  CHECK(short_count(999'999) == "999,999");
  CHECK(short_count(45'600'000'000) == "45.6 G");
  CHECK(percent(0) == "0.0%");
  CHECK(percent(1e-7) == "<0.1%");
  CHECK(percent(0.99999) == ">99.9%");
  CHECK(percent(1) == "100.0%");
}

TEST_CASE("columns are aligned by what the screen shows") {
  CHECK(columns({{"größe", "1"}, {"層", "22"}}, 1) == "  größe   1\n  層     22\n");
  CHECK(shortened("一二三四五", 7) == "...四五");
}

TEST_CASE("the manual lists every counter as it is declared, and every key of a report") {
  const std::string manual = test::read_text(test::project_file("docs/results.md"));
  const auto check_rows = [&manual](const auto& counters) {
    for (const auto& counter : counters) {
      CHECK_THAT(manual, Contains(fmt::format("| `{}` | {} |", counter.name, counter.help)));
    }
  };
  check_rows(energy::kCounters);
  check_rows(energy::kMemoryCounters);

  const Json json = json_of(example());
  for (const Json& object :
       {json, json["layers"][1], json["energy"], json["area"], json["host"], json["projection"]}) {
    for (const auto& member : object.items()) {
      INFO(member.key());
      CHECK(boost::contains(manual, "`" + member.key()));
    }
  }
}

}  // namespace
}  // namespace fxsim::explore
