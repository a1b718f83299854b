#include "workloads/weights_file.hpp"

#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "workloads/stored_values.hpp"

namespace fxsim::workloads {
namespace {

constexpr const char* kRecordKey = "fxquant";

Fields fields_of(TrainingRecord& record) {
  return {
      field::version("fxquant_weights", 1).required(),
      field::text("model", record.model, "The model's name in the zoo.").required(),
      field::boolean("float", record.in_float, "Whether it was trained in floating point."),
      field::object("numerics", fields_of(record.numerics), "What export uses, unless told otherwise."),
      field::object("recipe", fields_of(record.recipe), "How it was trained."),
      field::number("v_max", record.v_max, 0, 1e30, "The projection's cap; 0 if it was trained with none."),
  };
}

TrainingRecord read_record(const traces::SafetensorsFile& file, const std::string& name) {
  const auto text = file.metadata().find(kRecordKey);
  if (text == file.metadata().end()) {
    fail("{}: metadata: there is no \"{}\" record; give a file that `fxquant train` wrote", name, kRecordKey);
  }
  const std::string where = name + ": metadata";
  const Json json = parse_json(text->second, where);
  TrainingRecord record;
  read_fields(Node(json, where), fields_of(record));
  return record;
}

}  // namespace

OrderedJson to_json(TrainingRecord record) { return write_fields(fields_of(record)); }

void write_weights(std::ostream& out, const TrainingRecord& record, const Model& model) {
  traces::SafetensorsWriter writer;
  writer.set_metadata(kRecordKey, to_json(record).dump());
  for (const Parameter& parameter : model.network.parameters()) {
    writer.add(parameter.name, {parameter.shape.begin(), parameter.shape.end()},
               model.weights.at(parameter.name));
  }
  writer.write(out);
}

WeightsFile read_weights(const std::filesystem::path& path, const Network& network) {
  const traces::SafetensorsFile file(path);
  WeightsFile result{read_record(file, path.string()), {}};
  if (result.record.model != network.name()) {
    fail("{}: metadata: these weights are for {}, not {}", path.string(), quote(result.record.model),
         network.name());
  }
  for (const Parameter& parameter : network.parameters()) {
    const traces::StoredTensor& stored = file.at(parameter.name);
    const traces::Shape shape(parameter.shape.begin(), parameter.shape.end());
    if (stored.shape != shape || stored.is_integer()) {
      fail("{}: is {} {}, but {} needs F32 {}", stored.where, stored.dtype, traces::to_text(stored.shape),
           network.name(), traces::to_text(shape));
    }
    result.weights[parameter.name] = finite_values(stored, stored.count);
  }
  for (const auto& [key, stored] : file.tensors()) {
    if (!result.weights.contains(key)) fail("{}: {} has no such parameter", stored.where, network.name());
  }
  return result;
}

}  // namespace fxsim::workloads
