#include "explore/run_command.hpp"
#include "explore/schemas.hpp"
#include "tools/command_line.hpp"

namespace {

using namespace fxsim;

void add_run(CLI::App& app, explore::RunRequest& request) {
  CLI::App& run = *app.add_subcommand("run", "Simulate a trace: its exact values, cycles and energy");
  run.footer("Example:\n  fxsim run net.json --set array.rows=32 --set writeback.overflow=wrap -o results");
  models::RunOptions& options = request.options;
  const auto up_to = [](std::int64_t most) { return CLI::Range(std::int64_t{1}, most); };

  run.add_option("TRACE", request.trace_file,
                 "A trace (.json), or a SCALE-Sim topology in its M,N,K form (.csv)")
      ->required();
  run.add_option("--arch", request.arch,
                 "The hardware, as JSON; keys that it leaves out keep their defaults");
  run.add_option("--set", request.settings, "Change one arch key, as in array.rows=32; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  run.add_option("--engine", request.engine,
                 "fast (the default), cycle (SystemC), or both, which compares them")
      ->transform(CLI::IsMember({"fast", "cycle", "both"}, CLI::ignore_case));
  run.add_option("--samples", request.samples, "A trace's first N samples, or N runs of a topology")
      ->check(up_to(traces::kMaxSamples));
  run.add_option("--random-values", request.seed, "Give a topology seeded 8-bit values")->type_name("SEED");
  run.add_option("--density", request.density,
                 "With shapes alone, the share of operands that are not zero (default 1)");
  run.add_flag("--outputs", options.keep_outputs, "Report every output value");
  run.add_option("--threads", request.threads, "Threads of the fast engine (default: one for each core)")
      ->check(up_to(1024));
  run.add_option("--simd", request.simd, "portable, avx2 or avx512 (default: the best that the CPU has)");
  CLI::Option* vcd = run.add_option("--vcd", options.vcd.file,
                                    "Write the PEs' registers as a waveform; runs the cycle engine");
  run.add_option("--vcd-from", options.vcd.first_cycle, "The waveform's first cycle")
      ->capture_default_str()
      ->needs(vcd);
  run.add_option("--vcd-cycles", options.vcd.cycles, "The waveform's length")
      ->capture_default_str()
      ->check(CLI::PositiveNumber.description(""))
      ->needs(vcd);
  run.add_option("-o,--output", request.folder,
                 "Write results.json, layers.csv and report.txt to this folder");
  run.add_flag("--json", request.json, "Print one JSON document in place of the table");
  run.callback([&request] {
    if (!explore::run_command(request)) throw CLI::RuntimeError(kExitMismatch);
  });
}

void add_schema(CLI::App& app, std::string& format, bool& markdown) {
  CLI::App& schema = *app.add_subcommand("schema", "Print a file format's JSON Schema");
  schema.footer("Example:\n  fxsim schema arch > arch.schema.json");
  schema.add_option("FORMAT", format, "The format")
      ->required()
      ->check(CLI::IsMember(explore::format_names()));
  CLI::Option* json = schema.add_flag("--json")->description("Print JSON, which is the default");
  schema.add_flag("--markdown", markdown, "Print tables of the keys instead")->excludes(json);
  schema.callback([&] { fmt::print("{}", explore::describe_format(format, markdown)); });
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("A cycle-level simulator of fixed-point neural accelerators", "fxsim");
  explore::RunRequest request;
  std::string format;
  bool markdown = false;
  add_run(app, request);
  add_schema(app, format, markdown);
  return run_command_line(app, argc, argv);
}
