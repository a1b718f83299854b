#include "workloads/commands/export_spiking.hpp"

#include <numeric>

#include "support/text.hpp"
#include "workloads/commands/train_spiking.hpp"
#include "workloads/nir/import.hpp"
#include "workloads/ptq4snn/quantize.hpp"
#include "workloads/ptq4snn/states.hpp"
#include "workloads/spiking/folding.hpp"
#include "workloads/spiking/lowering.hpp"
#include "workloads/training/spiking_trainer.hpp"

namespace fxsim::workloads {
namespace {

namespace fs = std::filesystem;

struct Data {
  Sequences exported;
  Sequences calibration;
  /// Where the calibration samples came from.
  std::string source;
  bool held_out = true;
};

Data read_data(const ExportRequest& request, const SpikingSettings& settings, const spiking::Graph& graph) {
  const spiking::Extent output = graph.nodes[graph.outputs.front()].extent;
  SequenceSelection selection = settings.data.select(graph, Split::test, request.samples);
  const SequenceSet set(request.data);
  Data data{set.read(selection), {}, "the training split"};
  if (static_cast<std::int64_t>(data.exported.count) < request.samples) {
    fmt::print(stderr, "note: the data has only {} samples\n", data.exported.count);
  }
  for (std::int32_t& label : data.exported.labels)
    label = static_cast<std::int32_t>(output.from_channels_first(label));

  selection.limit = settings.quantization.calibration_samples;
  if (!request.calibration.empty()) {
    const SequenceSet given(request.calibration);
    if (given.has(Split::train)) selection.split = Split::train;
    data.calibration = given.read(selection);
    data.source = request.calibration.string();
  } else if (set.has(Split::train)) {
    selection.split = Split::train;
    data.calibration = set.read(selection);
  } else {
    data.calibration = set.read(selection);
    data.source = "the exported data";
    data.held_out = false;
  }

  choose_format(data.exported, selection.extent.count(), settings.quantization.bits);
  data.calibration.frac = data.exported.frac;
  data.calibration.least = data.exported.least;
  data.calibration.greatest = data.exported.greatest;
  // One may be 8-bit pixels and the other real values.
  if (const auto ratio = static_cast<float>(data.calibration.gain / data.exported.gain); ratio != 1) {
    data.calibration.read = [read = data.calibration.read, ratio](std::size_t sample,
                                                                  std::span<float> frames) {
      read(sample, frames);
      for (float& x : frames) x *= ratio;
    };
  }
  return data;
}

/// A float network and its data.
struct Source {
  SpikingSettings settings{};
  spiking::Graph graph{};
  Data data{};
  /// What the report says of it.
  OrderedJson report{};
};

void read_checked_data(const ExportRequest& request, Source& source) {
  source.data = read_data(request, source.settings, source.graph);
  check_sizes(source.graph, std::max(source.data.exported.steps, source.data.calibration.steps));
  // An output that cannot be written should fail before the long work.
  std::ignore = StagedFile(request.output);
}

Source from_nir(const ExportRequest& request) {
  Source source;
  SpikingSettings& settings = source.settings;
  request.require_only(settings.fields(), "a NIR file");
  if (!request.weights.empty()) fail("--weights does not apply to a NIR file, which holds its own");
  // The framework sets the defaults of the rest.
  request.apply_settings(settings.fields());
  settings.conventions = nir::conventions_of(settings.conventions.framework);
  request.apply_settings(settings.fields());

  nir::Imported imported = nir::import_nir(request.model, settings.conventions, request.probes);
  source.graph = std::move(imported.graph);
  source.report["assumed"] = write_fields(fields_of(imported.conventions));
  source.report["assumed"]["notes"] = imported.notes;
  read_checked_data(request, source);
  return source;
}

Source from_zoo(const ExportRequest& request, spiking::ZooModel model) {
  Source source;
  Fields fields = fields_of(source.settings.quantization);
  std::ranges::move(source.settings.data.fields(), std::back_inserter(fields));
  fields.push_back(head_field(model.task));
  request.require_only(fields, model.name);
  if (!request.probes.empty()) fail("--probe does not apply to {}", model.name);
  if (request.weights.empty() != request.random_weights.has_value()) {
    fail("{0} needs either --weights FILE, from `fxquant train {0}` or its authors, or --random-weights SEED",
         model.name);
  }
  request.apply_settings(fields);
  source.settings.data = apply_model_settings(request, model);

  spiking::Checkpoint checkpoint =
      request.random_weights ? spiking::Checkpoint{model.build()} : read_checkpoint(request.weights, model);
  source.graph = checkpoint.blueprint.graph;
  read_checked_data(request, source);
  source.report["assumed"]["notes"] = OrderedJson::array();
  if (request.random_weights) {
    checkpoint.weights =
        seeded_weights(checkpoint.blueprint, *request.random_weights, source.data.calibration);
    source.data.exported.labels.clear();
    source.data.exported.maps.reset();
    source.report["assumed"]["notes"].push_back("the weights are random, so the trace has no labels");
  }
  source.graph = checkpoint.blueprint.with(checkpoint.weights);
  source.report["parameters"] = checkpoint.blueprint.parameter_count();
  return source;
}

/// For each stage with states: how many of its channels have each width. Then the average over all states.
OrderedJson describe_states(const spiking::FoldedNetwork& network, const ptq4snn::Outcome& outcome) {
  OrderedJson layers = OrderedJson::array();
  std::size_t states = 0;
  std::size_t bits = 0;
  for (const ptq4snn::StageId id : ptq4snn::stages_with_memory(network)) {
    const spiking::Stage& stage = network.layer(id.node).stages[id.stage];
    const spiking::Extent extent = network.nodes[id.node].extent;
    std::map<int, std::size_t> channels;
    for (const spiking::StateFormat& format : stage.formats) {
      ++channels[format.bits];
      bits += extent.positions() * format.bits;
    }
    states += extent.count();
    OrderedJson layer = {{"name", stage.name}, {"states", extent.count()}};
    for (const auto& [width, count] : channels) layer["channels_by_bits"][std::to_string(width)] = count;
    if (stage.neurons.spikes()) {
      const std::vector<double>& rates = outcome.activity[id.node].rate;
      layer["firing_rate"] = std::reduce(rates.begin(), rates.end()) / static_cast<double>(rates.size());
    }
    layers.push_back(std::move(layer));
  }
  return {{"states", states},
          {"average_state_bits", states == 0 ? 0 : static_cast<double>(bits) / static_cast<double>(states)},
          {"layers", std::move(layers)}};
}

}  // namespace

Fields SpikingSettings::fields() {
  Fields all = fields_of(quantization);
  std::ranges::move(fields_of(conventions), std::back_inserter(all));
  std::ranges::move(data.fields(), std::back_inserter(all));
  return all;
}

bool is_nir_file(const std::string& model) {
  const std::string extension = lower_case(fs::path(model).extension().string());
  return extension == ".nir" || extension == ".h5" || extension == ".hdf5";
}

OrderedJson export_spiking(const ExportRequest& request) {
  const fs::path payload = traces::TraceWriter::payload_path(request.output);
  require_distinct({request.output, payload},
                   {request.model, request.weights, request.data, request.calibration});
  const spiking::ZooModel* model = spiking::find_model(request.model);
  auto [settings, graph, data, described] = model != nullptr ? from_zoo(request, *model) : from_nir(request);
  spiking::FoldedNetwork network = spiking::fold(std::exchange(graph, {}), data.exported.gain);
  const ptq4snn::Outcome outcome =
      quantize(network, settings.quantization, {data.calibration, data.calibration.count, request.threads});
  lower(fs::path(request.model).stem().string(), network, settings.quantization.weight_bits, data.exported)
      .write(request.output);

  OrderedJson report = {{"model", request.model},
                        {"trace", request.output.string()},
                        {"payload", payload.string()},
                        {"samples", data.exported.count},
                        {"steps", data.exported.steps},
                        {"labelled", data.exported.has_labels()},
                        {"quantization", write_fields(fields_of(settings.quantization))},
                        {"calibration",
                         {{"source", data.source},
                          {"held_out", data.held_out},
                          {"samples", data.calibration.count},
                          {"compared", outcome.compared},
                          {"same_class", outcome.same_class},
                          {"relative_error", outcome.relative_error}}}};
  report.update(described);
  report["assumed"]["data"] = data.exported.description;
  report.update(describe_states(network, outcome));
  return report;
}

}  // namespace fxsim::workloads
