#include "workloads/commands/export.hpp"

#include "workloads/commands/export_onnx.hpp"
#include "workloads/commands/export_spiking.hpp"
#include "workloads/commands/onnx_report.hpp"
#include "workloads/commands/spiking_report.hpp"
#include "workloads/data/data_set.hpp"
#include "workloads/lowering.hpp"
#include "workloads/quantizer.hpp"
#include "workloads/spiking_zoo/zoo.hpp"
#include "workloads/training/evaluation.hpp"
#include "workloads/weights_file.hpp"
#include "workloads/zoo/zoo.hpp"

namespace fxsim::workloads {
namespace {

Model load_model(const ExportRequest& request) {
  // The projection adds ops, but no parameters.
  const Network unprojected = build_network(request.model, Projection::off);
  Numerics flags;
  request.require_only(fields_of(flags), request.model);
  if (!request.probes.empty()) fail("--probe does not apply to {}", request.model);
  if (request.weights.empty()) {
    fail("{0} has no weights of its own; give --weights FILE, from `fxquant train {0}` or workloads/weights/",
         request.model);
  }
  WeightsFile file = read_weights(request.weights, unprojected);
  Numerics numerics = file.record.numerics;
  request.apply_settings(fields_of(numerics));
  numerics.check();
  return {build_network(request.model, numerics.projection), numerics, std::move(file.weights),
          file.record.v_max};
}

/// A Vmax that the weights were trained with is part of the model, and is kept.
void calibrate(Model& model, const ExportRequest& request) {
  const bool given = !request.calibration.empty();
  const DataSet data(given ? request.calibration : request.data);
  if (!model.needs_calibration()) {
    if (given) fmt::print(stderr, "note: --calibration is not used: no Vmax is left to calibrate\n");
    return;
  }
  if (!given && !data.has(Split::train)) {
    fail("{}: has no training split to calibrate Vmax on; give --calibration PATH", request.data.string());
  }
  const Samples samples = data.read({model.network.task(), Split::train});
  fmt::print(stderr, "calibrating Vmax on {} images\n", samples.count);
  model.v_max = calibrate_v_max(model, samples, request.threads);
}

void warn_of_clipping(const Model& model, const Samples& samples) {
  const FixedPoint format = choose_formats(model).at(model.network.input().name);
  const auto clipped = std::ranges::count_if(
      samples.inputs, [limit = format.limit()](float x) { return std::abs(x) > limit; });
  if (clipped == 0) return;
  fmt::print(stderr,
             "warning: {} input values lie beyond +-{} and were clipped; pixels should be in [0, 1]\n",
             clipped, format.limit());
}

}  // namespace

void run_export(const ExportRequest& request) {
  const bool in_spiking_zoo = spiking::find_model(request.model) != nullptr;
  if (request.random_weights && !in_spiking_zoo)
    fail("--random-weights applies only to the zoo's spiking models");
  if (is_onnx_file(request.model)) return print_onnx_report(export_onnx(request), request.json);
  if (request.data.empty()) fail("--data is required, for any model but an .onnx file");
  if (in_spiking_zoo || is_nir_file(request.model)) {
    fmt::print(stderr, "quantizing {}\n", request.model);
    return print_spiking_report(export_spiking(request), request.json);
  }
  Model model = load_model(request);
  const std::vector inputs{request.weights, request.data, request.calibration};
  require_distinct({request.output}, inputs);
  require_distinct({traces::TraceWriter::payload_path(request.output)}, inputs);
  const Samples samples = DataSet(request.data).read({model.network.task(), Split::test, request.samples});
  if (samples.count < request.samples)
    fmt::print(stderr, "note: the data has only {} samples\n", samples.count);
  warn_of_clipping(model, samples);
  calibrate(model, request);
  lower(model, samples).write(request.output);

  const std::string payload = traces::TraceWriter::payload_path(request.output).string();
  if (!request.json) {
    return fmt::print("wrote {} and {}: {} at {} bits, {} ops, {} samples\n", request.output.string(),
                      payload, request.model, model.numerics.bits, model.network.ops().size(), samples.count);
  }
  fmt::print("{}", to_text({{"model", request.model},
                            {"trace", request.output.string()},
                            {"payload", payload},
                            {"samples", samples.count},
                            {"ops", model.network.ops().size()},
                            {"numerics", write_fields(fields_of(model.numerics))},
                            {"v_max", model.v_max}}));
}

}  // namespace fxsim::workloads
