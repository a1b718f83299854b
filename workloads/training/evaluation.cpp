#include "workloads/training/evaluation.hpp"

#include <algorithm>

#include "workloads/training/forward.hpp"
#include "workloads/training/threads.hpp"

namespace fxsim::workloads {
namespace {

/// Small enough for a batch's activations to stay in cache.
constexpr std::int64_t kBatchSize = 32;

double share(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  samples += other.samples;
  correct += other.correct;
  writebacks += other.writebacks;
  overflows += other.overflows;
  return *this;
}

double Tally::accuracy() const { return share(correct, samples); }

double Tally::overflow_rate() const { return share(overflows, writebacks); }

Evaluation evaluate(const Model& model, Arithmetic arithmetic, const Samples& samples, int threads) {
  prepare_libtorch();
  const Forward forward(model, {arithmetic});
  const Op& last = model.network.output();
  const std::vector<at::Tensor> inputs = inputs_of(samples, model.network).split(kBatchSize);
  const std::vector<at::Tensor> labels = labels_of(samples).split(kBatchSize);
  Evaluation evaluation;
  evaluation.outputs.resize(samples.count * element_count(last.shape));
  const auto outputs = view_of(evaluation.outputs, batch_shape(samples.count, last.shape)).split(kBatchSize);
  std::vector<Tally> tallies(labels.size());
  std::vector<double> energies(labels.size());
  for_each_index(inputs.size(), threads, [&](std::size_t batch) {
    const Pass pass = forward.run(inputs[batch], last);
    outputs[batch].copy_(pass.output);
    tallies[batch] = pass.tally(labels[batch]);
    for (const at::Tensor& state : at::TensorList(pass.hidden_states).slice(1)) {
      energies[batch] = std::max(energies[batch], energy_of(state.to(at::kDouble)).max().item<double>());
    }
  });
  for (const Tally& tally : tallies) evaluation.tally += tally;
  evaluation.largest_energy = std::ranges::max(energies);
  return evaluation;
}

double calibrate_v_max(const Model& model, const Samples& samples, int threads) {
  prepare_libtorch();
  const Forward forward(model, {Arithmetic::floating_point});
  const Op& first_state = *std::ranges::find(model.network.ops(), true, &Op::hidden_state);
  const std::vector<at::Tensor> inputs = inputs_of(samples, model.network).split(kBatchSize);
  const at::Tensor energies = at::empty({samples.count});
  const std::vector<at::Tensor> parts = energies.split(kBatchSize);
  for_each_index(inputs.size(), threads, [&](std::size_t batch) {
    parts[batch].copy_(energy_of(forward.run(inputs[batch], first_state).output));
  });
  return v_max_of(energies).item<double>();
}

}  // namespace fxsim::workloads
