#include "rtl/unit_files.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "rtl/embedded.hpp"
#include "support/error.hpp"

namespace fxsim::rtl {
namespace {

/// The files of a module and of those under it.
Files files_under(const std::string& top, const Sources& sources) {
  const std::set<std::string> used = sources.modules_under(top);
  const auto is_used = [&](const std::string& name) { return used.contains(name); };
  if (!sources.replaced.empty() && std::ranges::none_of(sources.replaced, is_used)) {
    fail("your RTL replaces {}, which {} does not use; check the unit that does",
         fmt::join(sources.replaced, ", "), top);
  }
  return sources.files_under(top);
}

/// A line of `pattern` for each port, in which {0} is its name, {1} its bits in a lane, and {2} its lanes.
std::string each_port(const std::vector<UnitPort>& ports, std::string_view pattern) {
  std::string text;
  for (const UnitPort& port : ports)
    text += fmt::format(fmt::runtime(pattern), port.name, port.bits, port.lanes);
  return text;
}

std::vector<UnitPort> joined(std::vector<UnitPort> first, const std::vector<UnitPort>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string instance(const UnitPorts& ports) {
  std::vector<std::string> parameters;
  parameters.reserve(ports.parameters.size());
  for (const auto& [name, value] : ports.parameters)
    parameters.push_back(fmt::format(".{}({})", name, value));
  const std::vector<UnitPort> driven = joined(ports.settings, ports.inputs);
  return fmt::format(
      R"(// The unit that fx_testbench checks, and the order of the words in a line of each .hex file.
localparam Unit = "{module}";
{inputs}{outputs}wire gives, takes;
{handshake}

{module} #({parameters}) u_unit (
    .clk_i, .rst_ni, .en_i, {connections}{ready}.{valid}(gives)
);

task automatic read_beat;
{reads}endtask

task automatic clear_beat;
{clears}endtask

task automatic compare_result;
{compares}endtask
)",
      fmt::arg("module", ports.module), fmt::arg("parameters", fmt::join(parameters, ", ")),
      fmt::arg("inputs", each_port(driven, "logic [{2}*{1}-1:0] {0} = 0;\n")),
      fmt::arg("outputs", each_port(ports.outputs, "wire [{2}*{1}-1:0] {0};\n")),
      fmt::arg("handshake", ports.has_ready ? "wire ready_o;\nassign takes = ready_o || !valid_i;"
                                            : "assign takes = 1'b1;"),
      fmt::arg("connections", each_port(joined(driven, ports.outputs), ".{0}, ")),
      fmt::arg("ready", ports.has_ready ? ".ready_o, " : ""), fmt::arg("valid", ports.valid),
      // A port changes once, whole, which spares an event-driven simulator a wave for each lane.
      fmt::arg("reads", each_port(driven, "  logic [{2}*{1}-1:0] {0}_d;\n") +
                            each_port(driven,
                                      "  for (int l = 0; l < {2}; l++) begin\n    read_word(stimulus);\n"
                                      "    {0}_d[l*{1}+:{1}] = word[{1}-1:0];\n  end\n") +
                            each_port(driven, "  {0} = {0}_d;\n")),
      fmt::arg("clears", each_port(ports.inputs, "  {0} = 0;\n")),
      fmt::arg("compares",
               each_port(ports.outputs,
                         "  for (int l = 0; l < {2}; l++) compare(\"{0}\", l, 128'({0}[l*{1}+:{1}]));\n")));
}

/// Each word in two's complement, as wide as its lane, and after a space.
std::string hex_words(const std::vector<UnitPort>& ports, const Words& words) {
  std::string text;
  auto word = words.begin();
  for (const UnitPort& port : ports) {
    const fixed::UnsignedWide mask = (fixed::UnsignedWide{1} << port.bits) - 1;
    for (int lane = 0; lane < port.lanes; ++lane)
      text += fmt::format(" {:0{}x}", *word++ & mask, (port.bits + 3) / 4);
  }
  return text;
}

}  // namespace

Files design_files(const UnitPorts& ports, const Sources& sources) {
  Files files = files_under(ports.module, sources);
  files.merge(embedded_files("testbench"));
  files["unit.svh"] = instance(ports);
  return files;
}

Files vector_files(const UnitVectors& vectors, std::uint32_t stall_seed) {
  std::string stimulus = fmt::format("{:x} {:x}\n", stall_seed, vectors.results.size());
  for (const UnitVectors::Run& run : vectors.runs) {
    const std::string start =
        fmt::format("{:04x}{}", run.earlier_results, hex_words(vectors.ports.settings, run.settings));
    for (const Words& beat : run.beats) stimulus += start + hex_words(vectors.ports.inputs, beat) + '\n';
  }
  std::string expected;
  for (const UnitVectors::Result& result : vectors.results)
    expected += hex_words(vectors.ports.outputs, result.words).substr(1) + '\n';
  return {{"stimulus.hex", std::move(stimulus)}, {"expected.hex", std::move(expected)}};
}

std::string readme(const UnitPorts& ports, const Files& design) {
  // First, so that the others take its time scale.
  std::vector<std::string> files{std::string(kTestbench) + ".sv"};
  for (const auto& file : design) {
    if (file.first.ends_with(".sv") && file.first != files.front()) files.push_back(file.first);
  }
  constexpr std::string_view kColumn = " {0}[{2}]";
  return fmt::format(R"(A check of {0} for any SystemVerilog simulator. With Icarus, in this folder:

    iverilog -g2012 -s {1} -o check.vvp {2} && vvp check.vvp

It prints PASS, or else FAIL or TIME-OUT and ends with $fatal.

stimulus.hex has the stalls' seed and the number of results. Then each line is a beat: how many results must be out
before it, and a word for each lane of{3}.
Each line of expected.hex is a result: a word for each lane of{4}.

)",
                     ports.module, kTestbench, fmt::join(files, " "),
                     each_port(joined(ports.settings, ports.inputs), kColumn),
                     each_port(ports.outputs, kColumn));
}

}  // namespace fxsim::rtl
