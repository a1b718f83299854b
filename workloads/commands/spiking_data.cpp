#include "workloads/commands/spiking_data.hpp"

#include "support/text.hpp"

namespace fxsim::workloads {

Fields SpikingData::fields() {
  constexpr int kMostSteps = 1'000'000;
  Fields all{
      field::integer_or_auto("steps", steps, 1, kMostSteps,
                             "Time steps a sample; auto is a zoo model's own, or else the data's."),
      field::integer("bin_us", bin_us, 1, 10'000'000, "The microseconds of events that make one step.")};
  std::ranges::move(fields_of(preprocessing), std::back_inserter(all));
  return all;
}

SequenceSelection SpikingData::select(const spiking::Graph& graph, Split split, std::int64_t limit) const {
  const spiking::Extent output = graph.nodes[graph.outputs.front()].extent;
  return {.extent = graph.nodes.front().extent,
          .classes = static_cast<std::int64_t>(graph.segments ? output.channels : output.count()),
          .split = split,
          .limit = limit,
          .steps = static_cast<std::size_t>(steps.value_or(0)),
          .bin_us = bin_us,
          .preprocessing = preprocessing,
          .label_extent = graph.segments ? output : spiking::Extent{}};
}

void check_sizes(const spiking::Graph& graph, std::size_t steps) {
  constexpr std::size_t kMostValues = std::size_t{1} << 28;
  for (const spiking::Graph::Node& node : graph.nodes) {
    if (node.extent.count() * (node.last_step_only ? 1 : steps) <= kMostValues) continue;
    fail(
        "{}: node {}: its output has {} values at each of {} steps; the limit is {} in all, so give fewer "
        "--steps",
        graph.source, quote(node.name), node.extent.count(), steps, kMostValues);
  }
}

}  // namespace fxsim::workloads
