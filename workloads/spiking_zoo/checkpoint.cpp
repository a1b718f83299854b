#include "workloads/spiking_zoo/checkpoint.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "support/text.hpp"
#include "workloads/stored_values.hpp"

namespace fxsim::workloads::spiking {
namespace {

using Tensors = std::map<std::string, const traces::StoredTensor*>;

Tensors by_plain_name(const traces::SafetensorsFile& file) {
  Tensors tensors;
  for (const auto& [key, stored] : file.tensors()) {
    if (key.ends_with(".num_batches_tracked")) continue;
    const std::string name = boost::replace_all_copy("." + key, ".module.", ".").substr(1);
    if (!tensors.emplace(name, &stored).second)
      fail("{}: another tensor stands for {} too", stored.where, quote(name));
  }
  return tensors;
}

std::vector<float> values_of(const traces::StoredTensor& stored, const Blueprint::Parameter& parameter,
                             const std::string& model) {
  const traces::Shape shape(parameter.shape.begin(), parameter.shape.end());
  if (stored.shape != shape || (stored.dtype != "F32" && stored.dtype != "F64")) {
    fail("{}: is {} {}, but {} needs F32 {}", stored.where, stored.dtype, traces::to_text(stored.shape),
         model, traces::to_text(shape));
  }
  const bool is_variance = parameter.name.ends_with(".running_var");
  std::vector<float> values =
      finite_values(stored, stored.count, 0, is_variance ? kLargestStored * kLargestStored : kLargestStored);
  if ((is_variance || parameter.name == Blueprint::kVMax) && std::ranges::min(values) < 0)
    fail("{}: it cannot be negative", stored.where);
  return values;
}

}  // namespace

Checkpoint read_checkpoint(const std::filesystem::path& path, ZooModel model) {
  const traces::SafetensorsFile file(path);
  const Tensors tensors = by_plain_name(file);
  model.task.projected = tensors.contains(Blueprint::kVMax);
  model.task.distilled = tensors.contains("head_kd.weight");
  if (const auto bias = tensors.find(model.build().classifier + ".bias");
      bias != tensors.end() && bias->second->count > 0)
    model.task.classes = bias->second->count;

  Checkpoint checkpoint{model.build()};
  for (const Blueprint::Parameter& parameter : checkpoint.blueprint.parameters) {
    const auto stored = tensors.find(parameter.name);
    if (stored == tensors.end()) {
      fail("{}: has no tensor {}, which {} needs{}", path.string(), quote(parameter.name), model.name,
           tensors.empty() ? "" : fmt::format("; its own start with {}", quote(tensors.begin()->first)));
    }
    checkpoint.weights[parameter.name] = values_of(*stored->second, parameter, model.name);
  }
  for (const auto& [name, stored] : tensors) {
    if (!checkpoint.weights.contains(name)) fail("{}: {} has no such parameter", stored->where, model.name);
  }
  return checkpoint;
}

void write_checkpoint(std::ostream& out, const Checkpoint& checkpoint, const std::string& record) {
  traces::SafetensorsWriter writer;
  writer.set_metadata("fxquant", record);
  for (const Blueprint::Parameter& parameter : checkpoint.blueprint.parameters)
    writer.add(parameter.name, {parameter.shape.begin(), parameter.shape.end()},
               checkpoint.weights.at(parameter.name));
  writer.write(out);
}

}  // namespace fxsim::workloads::spiking
