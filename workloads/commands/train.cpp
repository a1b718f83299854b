#include "workloads/commands/train.hpp"

#include <nlohmann/json.hpp>
#include <optional>

#include "support/files.hpp"
#include "workloads/commands/progress_log.hpp"
#include "workloads/commands/train_spiking.hpp"
#include "workloads/data/data_set.hpp"
#include "workloads/training/trainer.hpp"
#include "workloads/weights_file.hpp"
#include "workloads/zoo/zoo.hpp"

namespace fxsim::workloads {
namespace {

TrainingRecord settle(const TrainRequest& request) {
  const Preset& preset = presets().at(request.recipe);
  TrainingRecord record{request.model, request.in_float, preset.numerics, preset.recipe};
  request.apply_settings(fields_of(record.numerics));
  request.apply_settings(fields_of(record.recipe));
  record.numerics.check();
  return record;
}

void print_json(const TrainRequest& request, const TrainingRecord& record, const ProgressLog& log,
                const std::optional<Evaluation>& test) {
  OrderedJson json = to_json(record);
  json["weights"] = request.output.string();
  json["last_epoch"] = {{"samples", log.last().tally.samples},
                        {"loss", log.last().mean_loss},
                        {"accuracy", log.last().tally.accuracy()},
                        {"overflow_rate", log.last().tally.overflow_rate()}};
  if (test) {
    json.update({{"test_samples", test->tally.samples},
                 {"accuracy", test->tally.accuracy()},
                 {"writebacks", test->tally.writebacks},
                 {"overflows", test->tally.overflows},
                 {"overflow_rate", test->tally.overflow_rate()},
                 {"largest_energy", test->largest_energy}});
  }
  json["host"] = {{"threads", request.threads}, {"seconds", log.seconds()}};
  fmt::print("{}", to_text(json));
}

void print_summary(const TrainRequest& request, const Model& model, const std::optional<Evaluation>& test) {
  fmt::print("wrote {}\n", request.output.string());
  if (model.v_max != 0) fmt::print("Vmax            {:.4f}\n", model.v_max);
  if (!test) return fmt::print("test accuracy   not measured: the data has no test split\n");
  fmt::print("largest energy  {:.4f}\n", test->largest_energy);
  if (!request.in_float)
    fmt::print("overflow        {:.4f}% of write-backs\n", 100 * test->tally.overflow_rate());
  fmt::print("test accuracy   {:.2f}% of {} images\n", 100 * test->tally.accuracy(), test->tally.samples);
}

}  // namespace

void run_train(const TrainRequest& request) {
  if (const spiking::ZooModel* model = spiking::find_model(request.model))
    return train_spiking(request, *model);
  TrainingRecord record = settle(request);
  Model model{build_network(record.model, record.numerics.projection), record.numerics};
  const ImageTask& task = model.network.task();

  // Every input is read, and the output tried, before the long part.
  const DataSet data(request.data);
  require_distinct({request.output}, {request.data});
  const Samples samples = data.read({task, Split::train, record.recipe.train_samples});
  if (samples.labels.empty())
    fail("{}: there are no \"labels\", which training needs", request.data.string());
  const Samples test_samples = data.has(Split::test) ? data.read({task, Split::test}) : Samples{};
  StagedFile(request.output).flush();  // Not kept open, so that an interrupted run leaves nothing behind.

  const Arithmetic arithmetic = record.in_float ? Arithmetic::floating_point : Arithmetic::fixed_point;
  fmt::print(stderr, "training {} on {} images, in {}\n", record.model, samples.count,
             record.in_float ? "floating point" : fmt::format("{}-bit fixed point", record.numerics.bits));
  ProgressLog log(record.recipe.epochs);
  train(model, arithmetic, record.recipe, samples, request.threads,
        [&](const Progress& progress) { log.update(progress); });
  record.v_max = model.v_max;
  StagedFile file(request.output);
  write_weights(file.stream(), record, model);
  file.commit();

  std::optional<Evaluation> test;
  if (test_samples.count != 0) test = evaluate(model, arithmetic, test_samples, request.threads);
  if (request.json) return print_json(request, record, log, test);
  print_summary(request, model, test);
}

}  // namespace fxsim::workloads
