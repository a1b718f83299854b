#include <atomic>
#include <future>

#include "models/engine.hpp"
#include "models/evaluator.hpp"
#include "models/timeline.hpp"

namespace fxsim::models {
namespace {

/// Shares the samples among threads, and adds what depends on their values to the counters.
void evaluate(const traces::Trace& trace, const Design& design, const RunOptions& options, Observer& observer,
              std::vector<energy::Counters>& layers) {
  const EvaluationPlan plan(trace, design);
  std::atomic<std::uint64_t> next = 0;
  const auto work = [&](bool reports) {
    Evaluator evaluator(plan, observer);
    for (std::uint64_t sample = next++; sample < trace.samples; sample = next++) {
      evaluator.run(sample);
      if (reports && options.progress) options.progress(sample + 1);
    }
    return evaluator;
  };
  std::vector<std::future<Evaluator>> helpers;
  while (helpers.size() + 1 < std::min(options.threads, trace.samples)) {
    helpers.push_back(std::async(std::launch::async, work, false));
  }
  std::vector<Evaluator> evaluators;
  evaluators.push_back(work(true));
  for (auto& helper : helpers) evaluators.push_back(helper.get());

  for (energy::Counters& layer : layers) layer.zero_macs = layer.macs;
  for (const Evaluator& evaluator : evaluators) {
    observer.merge(evaluator.observer());
    for (std::size_t i = 0; i < layers.size(); ++i) {
      layers[i].zero_macs -= evaluator.counts()[i].nonzero_macs;
      layers[i].accumulator_overflows += evaluator.counts()[i].accumulator_overflows;
      layers[i].writeback_overflows += evaluator.counts()[i].writeback_overflows;
    }
  }
}

}  // namespace

Results run_fast_engine(const traces::Trace& trace, const Design& design, const RunOptions& options) {
  // No timing depends on a value, so each size of batch is timed once.
  std::vector<energy::Counters> layers(trace.ops.size());
  for (const Batches& batches : map_trace(trace, design)) {
    for (std::size_t i = 0; i < layers.size(); ++i) {
      layers[i].add(time_layer(batches.program.layers[i], design.arch), batches.count * trace.steps);
    }
  }
  Observer observer(trace, options);
  if (trace.has_values) evaluate(trace, design, options, observer, layers);
  return observer.results(std::move(layers));
}

}  // namespace fxsim::models
