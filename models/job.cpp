#include "models/job.hpp"

#include "support/text.hpp"
#include "traces/reader.hpp"
#include "traces/topology.hpp"

namespace fxsim::models {

traces::Trace Job::load_trace() const {
  const std::string file = trace_file.string();
  const std::string extension = lower_case(trace_file.extension().string());
  if (extension == ".csv" || extension == ".tsv") {
    return traces::read_topology(trace_file, samples.value_or(1), seed);
  }
  if (seed) fail("{}: --random-values is for a topology (.csv); a trace brings its own values", file);
  traces::Trace trace = traces::read_trace(trace_file);
  if (trace.has_values && samples > trace.samples) {
    fail("{}: samples: it has {}, but --samples asks for {}", file, trace.samples, *samples);
  }
  trace.samples = samples.value_or(trace.samples);
  return trace;
}

std::vector<std::filesystem::path> Job::input_files(const traces::Trace& trace, const Arch& loaded) const {
  std::vector<std::filesystem::path> files = trace.payloads;
  files.insert(files.end(), {trace_file, arch, loaded.technology_file});
  return files;
}

}  // namespace fxsim::models
