#include "workloads/data/recordings.hpp"

namespace fxsim::workloads {

void check_event_selection(const std::filesystem::path& path, const SequenceSelection& selection,
                           spiking::Extent sensor) {
  selection.refuse_preprocessing(path, "it holds events");
  const spiking::Extent extent = selection.extent;
  if (extent.positions() == 1 ? extent.count() != sensor.count() : extent.channels != 2) {
    fail("{}: events need an input of [2, height, width] or [{}], but the network's is [{}, {}, {}]",
         path.string(), sensor.count(), extent.channels, extent.height, extent.width);
  }
}

Sequences recordings(std::string description, std::vector<LabelledFile> files,
                     const SequenceSelection& selection, Binner bin) {
  Sequences data{std::move(description), files.size(), selection.steps};
  for (const LabelledFile& file : files) data.labels.push_back(file.label);
  data.read = [files = std::move(files), selection, bin](std::size_t sample, std::span<float> frames) {
    bin(files[sample].path, selection, frames);
  };
  return data;
}

}  // namespace fxsim::workloads
