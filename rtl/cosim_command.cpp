#include "rtl/cosim_command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <future>
#include <nlohmann/json.hpp>

#include "models/mapper.hpp"
#include "rtl/directed.hpp"
#include "rtl/lockstep.hpp"
#include "rtl/unit_check.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace fxsim::rtl {
namespace {

constexpr double kDirectedBackPressure = 0.2;
constexpr double kMostBackPressure = 0.9;

std::string whose(const Sources& sources) {
  return sources.replaced.empty() ? "the built-in RTL"
                                  : fmt::format("your {}", fmt::join(sources.replaced, ", "));
}

void print(const CosimRequest& request, const OrderedJson& json, const std::string& text) {
  fmt::print("{}", request.json ? to_text(json) : text);
}

/// While this lasts, whatever the RTL prints goes to standard error: standard output is for the report.
class DivertedOutput {
 public:
  DivertedOutput() { dup2(STDERR_FILENO, STDOUT_FILENO); }
  DivertedOutput(const DivertedOutput&) = delete;
  DivertedOutput& operator=(const DivertedOutput&) = delete;
  ~DivertedOutput() {
    restore();
    close(output_);
  }
  void restore() const {
    std::fflush(stdout);
    dup2(output_, STDOUT_FILENO);
  }

 private:
  int output_ = dup(STDOUT_FILENO);
};

/// RTL that loops within one cycle never returns to us, so another thread must end the program.
class Watchdog {
 public:
  std::atomic<std::uint64_t> cycle = 0;

  Watchdog(const CosimRequest& request, const Sources& sources, const DivertedOutput& output)
      : thread_(std::async(std::launch::async, [&, this, stopped = stop_.get_future()] {
          std::uint64_t seen = UINT64_MAX;
          while (stopped.wait_for(std::chrono::seconds(request.timeout_seconds)) ==
                 std::future_status::timeout) {
            const std::uint64_t before = std::exchange(seen, cycle.load());
            if (before != seen) continue;
            const std::string message =
                fmt::format("{} did not finish cycle {} in {} s; it loops without a clock", whose(sources),
                            seen, request.timeout_seconds);
            // Ours have no such loop, and one cycle cannot be looked into, so the suspects are the user's
            // modules.
            const std::string units = fmt::format("{}", fmt::join(sources.replaced, ", "));
            output.restore();
            print(request,
                  {{"match", false},
                   {"timed_out", true},
                   {"cycles", seen},
                   {"rtl_cycles", seen},
                   {"replaced", sources.replaced},
                   {"mismatch", {{"cycle", seen}, {"unit", units}, {"message", message}}}},
                  "TIME-OUT: " + message + "\n");
            std::fflush(stdout);
            std::_Exit(1);
          }
        })) {}
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { stop_.set_value(); }

 private:
  std::promise<void> stop_;
  std::future<void> thread_;
};

std::string explain(const LockstepResult& result) {
  const Mismatch& m = *result.mismatch;
  std::string text = fmt::format("cycle {}, op {}, sample {}{}: ", m.cycle, quote(m.op), m.sample,
                                 m.step == 0 ? "" : fmt::format(", step {}", m.step));
  if (!m.name.signal.empty()) {
    text +=
        fmt::format("unit {}, signal {}, lane {}{}: expected {}, found {}", m.name.unit, m.name.signal,
                    m.lane, m.element.empty() ? "" : ", element " + quote(m.element), m.expected, m.found);
  }
  if (!m.fault.empty())
    text += fmt::format("{}the RTL stopped: {}", m.name.signal.empty() ? "" : "; then ", m.fault);
  if (result.timed_out)
    text += fmt::format("; after that, {} hung, and the layer never finished", m.name.unit);
  return text;
}

void report(const CosimRequest& request, const traces::Trace& trace, const models::Arch& arch,
            const Sources& sources, const LockstepResult& result, double wall_seconds) {
  OrderedJson json = {{"match", !result.mismatch},
                      {"timed_out", result.timed_out},
                      {"trace", trace.name},
                      {"samples", trace.samples},
                      {"cycles", result.cycles},
                      {"rtl_cycles", result.rtl_cycles},
                      {"compared_values", result.compared_values},
                      {"replaced", sources.replaced}};
  std::string text = fmt::format(
      "{} on {}: {} sample{}\n  cycles      {} in the model, {} in the RTL\n  compared    {} values\n",
      quote(trace.name), whose(sources), trace.samples, trace.samples == 1 ? "" : "s", result.cycles,
      result.rtl_cycles, result.compared_values);
  if (result.outputs_crc32) {
    json["outputs_crc32"] = *result.outputs_crc32;
    text += fmt::format("  outputs     CRC-32 {}, from the RTL\n", *result.outputs_crc32);
  }
  if (result.correct) {
    json["accuracy"] =
        static_cast<double>(*result.correct) / std::max(1.0, static_cast<double>(result.labelled));
    text += fmt::format("  accuracy    {} of {} {}, from the RTL\n", *result.correct, result.labelled,
                        trace.label_positions == 1 ? "samples" : "positions");
  }
  text += "Exercised\n";
  for (const auto& one : kExercised) {
    const std::uint64_t count = result.exercised.*one.member;
    json["exercised"][std::string(one.name)] = count;
    text += fmt::format("  {:<24}{:>12}{}\n", one.name, count,
                        count == 0 && !result.mismatch ? "  (not tested by this run)" : "");
  }
  if (const auto& m = result.mismatch) {
    json["mismatch"] = {{"cycle", m->cycle},
                        {"unit", m->name.unit},
                        {"signal", m->name.signal},
                        {"lane", m->lane},
                        {"op", m->op},
                        {"sample", m->sample},
                        {"step", m->step},
                        {"element", m->element},
                        {"expected", m->expected},
                        {"found", m->found},
                        {"message", explain(result)},
                        {"vcd", request.vcd.string()}};
    text += fmt::format("{}: {}\nThe waveform of both sides is in {}\n",
                        result.timed_out ? "TIME-OUT" : "MISMATCH", explain(result), request.vcd.string());
  } else {
    text += "MATCH: every port on every cycle, and every access count\n";
  }
  json["arch"] = arch_json(arch);
  json["host"] = {{"wall_seconds", wall_seconds}, {"verilator_seconds", result.verilator_seconds}};
  print(request, json, text);
}

/// Leaves only the modules that will be checked among those that count as replaced.
void keep_what_is_built(const CosimRequest& request, const Parameters& parameters, Sources& sources) {
  const std::set<std::string> used = sources.modules_under("fx_core");
  const std::set<std::string> built = sources.modules_under("fx_core", absent_modules(parameters));
  std::vector<std::string> idle;
  for (const std::string& name : std::exchange(sources.replaced, {})) {
    if (!used.contains(name))
      fail("{}: no module uses your {}, so it would not be checked", request.rtl.front().string(), name);
    (built.contains(name) ? sources.replaced : idle).push_back(name);
  }
  if (idle.empty()) return;
  const std::string message = fmt::format("{}: with this trace and array.dataflow, the chip has no {}",
                                          request.rtl.front().string(), fmt::join(idle, ", "));
  if (sources.replaced.empty()) fail("{}, so none of your RTL would be checked", message);
  print_warnings({message + "; only the rest is checked"});
}

bool unit_command(const CosimRequest& request, const models::Arch& arch, const Sources& sources) {
  OrderedJson json = {{"unit", request.unit}, {"replaced", sources.replaced}};
  if (!request.export_folder.empty()) {
    export_unit(request.unit, arch, sources, request.stall_seed, request.export_folder);
    json["folder"] = request.export_folder.string();
    print(request, json,
          fmt::format("wrote the vectors, testbench and RTL of {} to {}\n", request.unit,
                      request.export_folder.string()));
    return true;
  }
  const UnitResult result = check_unit(request.unit, arch, sources, request.stall_seed);
  json.update({{"match", result.match},
               {"timed_out", result.timed_out},
               {"compared_values", result.compared_values}});
  if (!result.match) json["mismatch"] = {{"unit", request.unit}, {"message", result.mismatch}};
  print(request, json,
        result.match ? fmt::format("MATCH: {} values of unit {}, on {}\n", result.compared_values,
                                   request.unit, whose(sources))
                     : fmt::format("{}: {}\n", result.timed_out ? "TIME-OUT" : "MISMATCH", result.mismatch));
  return result.match;
}

}  // namespace

bool cosim_command(const CosimRequest& request) {
  const auto start = std::chrono::steady_clock::now();
  const bool directed = request.trace_file.empty();
  if (directed && (request.samples || request.seed)) fail("--samples and --random-values need a TRACE");
  models::Job::Loaded loaded =
      directed ? models::Job::Loaded{models::read_arch(request.arch, request.settings), {}} : request.load();
  models::Arch& arch = loaded.arch;
  traces::Trace& trace = loaded.trace;
  print_warnings(arch.warnings);
  if (!request.unit.empty())
    return unit_command(request, directed ? arch : fit_design(arch, trace).arch, gather_sources(request.rtl));

  const double back_pressure = request.back_pressure.value_or(directed ? kDirectedBackPressure : 0);
  if (!(back_pressure >= 0 && back_pressure <= kMostBackPressure)) {
    fail("--back-pressure: {} is not from 0 to {}", back_pressure, kMostBackPressure);
  }
  if (directed) trace = directed_trace(arch);
  if (!trace.has_values) {
    fail("{}: it has shapes alone, so a match would say little; give it data, or a topology --random-values",
         request.trace_file.string());
  }
  const models::Design design = fit_design(arch, trace);
  std::ignore = map_trace(trace, design);  // It may refuse the arch, and the build is long.
  // Then it cannot take the place of any RTL, however that was reached.
  if (request.vcd.extension() != ".vcd") fail("--vcd: {} must end in .vcd", request.vcd.string());
  require_distinct({request.vcd}, request.input_files(trace, arch));

  Sources sources = gather_sources(request.rtl);
  const Parameters parameters = parameters_for(design);
  keep_what_is_built(request, parameters, sources);
  Chip chip(parameters, sources, /*optimize=*/!directed, request.stall_seed);
  LockstepResult result;
  {
    const DivertedOutput output;
    Watchdog watchdog(request, sources, output);
    Progress progress("cosim", trace.samples);
    result = run_lockstep(trace, design, chip,
                          {back_pressure, request.stall_seed, request.vcd,
                           [&](std::uint64_t done) { progress.show(done); }, &watchdog.cycle});
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  report(request, trace, design.arch, sources, result, elapsed.count());
  return !result.mismatch;
}

}  // namespace fxsim::rtl
