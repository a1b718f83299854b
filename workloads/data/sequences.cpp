#include "workloads/data/sequences.hpp"

#include <algorithm>
#include <cmath>

#include "fixed/format.hpp"
#include "support/error.hpp"
#include "traces/trace_writer.hpp"
#include "workloads/data/aedat.hpp"
#include "workloads/data/class_folders.hpp"
#include "workloads/data/events.hpp"
#include "workloads/data/idx.hpp"
#include "workloads/data/image_sequences.hpp"
#include "workloads/data/inputs.hpp"
#include "workloads/data/scenes.hpp"
#include "workloads/data/sequence_file.hpp"
#include "workloads/data/tensor_file.hpp"
#include "workloads/data/voc.hpp"
#include "workloads/spiking/vectors.hpp"

namespace fxsim::workloads {
namespace {

namespace fs = std::filesystem;

Sequences read_idx_sequences(const fs::path& path, const SequenceSelection& selection) {
  return selection.wants_maps() ? read_scenes(path, selection) : read_images(path, selection);
}

}  // namespace

Shape SequenceSelection::image_shape() const {
  return {static_cast<std::int64_t>(extent.height), static_cast<std::int64_t>(extent.width),
          static_cast<std::int64_t>(extent.channels)};
}

void SequenceSelection::refuse_reshaping(const fs::path& path, std::string_view reason) const {
  if (preprocessing.reshapes()) fail("{}: --resize and --crop do not apply: {}", path.string(), reason);
}

void SequenceSelection::refuse_preprocessing(const fs::path& path, std::string_view reason) const {
  refuse_reshaping(path, reason);
  if (preprocessing.normalizes()) fail("{}: --mean and --std do not apply: {}", path.string(), reason);
}

void Sequences::read_labels(std::size_t sample, std::span<std::int32_t> out) const {
  if (maps) return maps->read(sample, out);
  out.front() = labels[sample];
}

void Sequences::write_labels(traces::TraceWriter& trace) const {
  if (maps) trace.set_labels(maps->positions, maps->classes, maps->read);
  if (!labels.empty()) trace.set_labels(labels);
}

void Sequences::read_levels(std::size_t sample, std::span<float> levels) const {
  read(sample, levels);
  fixed::vectorized([levels, factor = std::ldexp(1.0F, frac)] {
    for (float& x : levels) x = std::nearbyint(x * factor);
  });
}

void choose_format(Sequences& data, std::size_t step_elements, int most_bits) {
  constexpr int kFinest = 40;
  float least = 0;
  float greatest = 0;
  data.frac = 0;
  const auto include = [&](const std::vector<float>& values) {
    fixed::vectorized([&] {
      spiking::for_each_nonzero(values, [&](std::size_t i) {
        least = std::min(least, values[i]);
        greatest = std::max(greatest, values[i]);
        while (data.frac < kFinest && std::fmod(std::ldexp(double{values[i]}, data.frac), 1) != 0)
          ++data.frac;
      });
    });
  };
  include(data.possible_values);
  std::vector<float> frames(data.steps * step_elements);
  for (std::size_t sample = 0; data.possible_values.empty() && sample < data.count; ++sample) {
    data.read(sample, frames);
    include(frames);
  }
  const fixed::Format format{most_bits, least < 0};
  const auto level = [&](double x) { return std::nearbyint(std::ldexp(x, data.frac)); };
  while (level(least) < static_cast<double>(format.min()) ||
         level(greatest) > static_cast<double>(format.max())) {
    --data.frac;
  }
  data.least = static_cast<std::int32_t>(level(least));
  data.greatest = static_cast<std::int32_t>(level(greatest));
}

SequenceSet::SequenceSet(fs::path path)
    : DataPath(std::move(path),
               {{tensor_file_splits, read_sequence_file},
                {idx_splits, read_idx_sequences},
                {voc_splits, read_voc},
                {event_splits, read_events},
                {aedat_splits, read_aedat},
                {class_folders_splits, read_images},
                {plain_folder_splits, read_images}},
               "a folder of class folders of event files (.bin or .aedat) or of images, a folder of images "
               "or of IDX files, Pascal VOC's folder, or a .safetensors file") {}

Sequences SequenceSet::read(const SequenceSelection& selection) const {
  Sequences data = read_split(selection, "training split",
                              "test split (t10k-* files, a test or val folder of class folders, or val.txt)");
  // A class for a whole sample says nothing of its positions.
  if (selection.wants_maps()) data.labels.clear();
  return data;
}

}  // namespace fxsim::workloads
