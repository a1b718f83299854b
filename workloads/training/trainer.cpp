#include "workloads/training/trainer.hpp"

#include <array>
#include <cmath>

#include "support/error.hpp"
#include "workloads/training/forward.hpp"
#include "workloads/training/threads.hpp"

namespace fxsim::workloads {
namespace {

/// Fills model.weights as PyTorch's layers would, and returns views of them for the optimizer to update.
std::vector<at::Tensor> initialize(Model& model, const Recipe& recipe, const at::Generator& generator) {
  std::vector<at::Tensor> tensors;
  for (const Parameter& parameter : model.network.parameters()) {
    std::vector<float>& values = model.weights[parameter.name];
    values.assign(element_count(parameter.shape), parameter.kind == ParameterKind::gain ? 1 : 0);
    const at::Tensor tensor = view_of(values, parameter.shape);
    if (parameter.kind == ParameterKind::embedding) tensor.normal_(0, recipe.embedding_std, generator);
    if (parameter.fan_in != 0) {
      const double bound = 1 / std::sqrt(parameter.fan_in);
      tensor.uniform_(-bound, bound, generator);
    }
    tensors.push_back(tensor);
  }
  return tensors;
}

/// What some samples add to a step. The loss and its gradients are sums over them.
struct Contribution {
  Tally tally{};
  double loss = 0;
  std::vector<at::Tensor> gradients{};
};

Contribution differentiate(const Forward& forward, const Op& output, const Recipe& recipe,
                           const at::Tensor& inputs, const at::Tensor& labels) {
  const Pass pass = forward.run(inputs, output);
  const at::Tensor logits = pass.output.flatten(1) * std::ldexp(1.0, output.shift);
  const at::Tensor loss = at::cross_entropy_loss(logits, labels, {}, at::Reduction::Sum) +
                          recipe.range_penalty * pass.range_excess;
  return {pass.tally(labels), loss.item<double>(), torch::autograd::grad({loss}, forward.parameters())};
}

/// A batch is always cut into the same shards, which are added in order, so the sums do not depend on
/// threads.
Contribution differentiate_batch(const Model& model, Arithmetic arithmetic, const Recipe& recipe,
                                 const at::Tensor& inputs, const at::Tensor& labels, int threads) {
  const Forward forward(model, {arithmetic, /*gradients=*/true, /*range_excess=*/recipe.range_penalty > 0});
  const std::vector<at::Tensor> input_shards = inputs.tensor_split(kTrainingShards);
  const std::vector<at::Tensor> label_shards = labels.tensor_split(kTrainingShards);
  std::array<Contribution, kTrainingShards> shards;
  for_each_index(std::min<std::size_t>(shards.size(), labels.size(0)), threads, [&](std::size_t i) {
    shards.at(i) = differentiate(forward, model.network.output(), recipe, input_shards[i], label_shards[i]);
  });
  Contribution total = shards[0];
  for (const Contribution& shard : std::span(shards).subspan(1)) {
    total.tally += shard.tally;
    total.loss += shard.loss;
    for (std::size_t i = 0; i < shard.gradients.size(); ++i) {
      total.gradients[i] = total.gradients[i] + shard.gradients[i];
    }
  }
  return total;
}

}  // namespace

void train(Model& model, Arithmetic arithmetic, const Recipe& recipe, const Samples& samples, int threads,
           const std::function<void(const Progress&)>& report) {
  prepare_libtorch();
  const at::Generator generator = at::detail::createCPUGenerator(recipe.seed);
  const std::vector<at::Tensor> weights = initialize(model, recipe, generator);
  if (model.needs_calibration()) model.v_max = calibrate_v_max(model, samples, threads);

  torch::optim::AdamW optimizer(weights, torch::optim::AdamWOptions().weight_decay(recipe.weight_decay));
  const at::Tensor inputs = inputs_of(samples, model.network);
  const at::Tensor labels = labels_of(samples);
  const auto steps =
      static_cast<std::int64_t>(recipe.epochs * fixed::ceil_div(samples.count, recipe.batch_size));
  std::int64_t step = 0;
  for (int epoch = 1; epoch <= recipe.epochs; ++epoch) {
    Contribution so_far;
    for (const at::Tensor& picks :
         at::randperm(samples.count, generator, at::kLong).split(recipe.batch_size)) {
      const Contribution batch = differentiate_batch(model, arithmetic, recipe, inputs.index_select(0, picks),
                                                     labels.index_select(0, picks), threads);
      if (!std::isfinite(batch.loss)) {
        fail("epoch {}: training diverged, to a loss of {}; lower --learning-rate", epoch, batch.loss);
      }
      for (std::size_t i = 0; i < weights.size(); ++i) {
        weights[i].mutable_grad() = batch.gradients[i] / picks.size(0);
      }
      optimizer.param_groups()[0].options().set_lr(learning_rate_at(recipe, step++, steps));
      optimizer.step();

      so_far.tally += batch.tally;
      so_far.loss += batch.loss;
      report({.epoch = epoch,
              .mean_loss = so_far.loss / static_cast<double>(so_far.tally.samples),
              .tally = so_far.tally,
              .epoch_done = so_far.tally.samples == samples.count,
              .share_done = static_cast<double>(step) / static_cast<double>(steps)});
    }
  }
}

}  // namespace fxsim::workloads
