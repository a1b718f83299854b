#include "workloads/data/events.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/files.hpp"
#include "workloads/data/recordings.hpp"

namespace fxsim::workloads {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kEventBytes = 5;
constexpr std::size_t kDefaultSteps = 300;
constexpr spiking::Extent kNmnistSensor{34, 34, 2};

Extensions event_extensions() { return {".bin", ".bs2"}; }

void bin_events(const fs::path& path, const SequenceSelection& selection, std::span<float> frames) {
  // A network that takes a vector sees the sensor flattened, with channels first.
  const bool flat = selection.extent.positions() == 1;
  const spiking::Extent sensor = flat ? kNmnistSensor : selection.extent;
  const MappedFile file(path);
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(file.bytes().data()), file.bytes().size());
  if (const std::size_t extra = bytes.size() % kEventBytes; extra != 0) {
    fail(
        "{}: byte {}: the file ends within an event of {} bytes; it is truncated, or not in N-MNIST's format",
        path.string(), bytes.size() - extra, kEventBytes);
  }
  std::ranges::fill(frames, 0);
  for (std::size_t at = 0; at < bytes.size(); at += kEventBytes) {
    const std::size_t x = bytes[at];
    const std::size_t y = bytes[at + 1];
    if (x >= sensor.width || y >= sensor.height) {
      fail(
          "{}: byte {}: an event at x = {}, y = {} lies outside the network's input, which is {} wide and {} "
          "high",
          path.string(), at, x, y, sensor.width, sensor.height);
    }
    const std::size_t polarity = bytes[at + 2] >> 7;
    const std::size_t time_us = (bytes[at + 2] & 0x7f) << 16 | bytes[at + 3] << 8 | bytes[at + 4];
    const std::size_t step = time_us / selection.bin_us;
    const std::size_t index = (polarity * sensor.height + y) * sensor.width + x;
    if (step < selection.steps) ++frames[step * sensor.count() + selection.extent.from_channels_first(index)];
  }
}

}  // namespace

std::vector<Split> event_splits(const fs::path& path) { return splits_with(path, event_extensions()); }

Sequences read_events(const fs::path& path, const SequenceSelection& selection) {
  check_event_selection(path, selection, kNmnistSensor);
  SequenceSelection binning = selection;
  if (binning.steps == 0) binning.steps = kDefaultSteps;
  return recordings(
      fmt::format("events, counted in bins of {} us", binning.bin_us),
      list_class_files(path, {event_extensions(), selection.split, selection.classes, selection.limit}),
      binning, bin_events);
}

}  // namespace fxsim::workloads
