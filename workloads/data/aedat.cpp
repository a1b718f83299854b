#include "workloads/data/aedat.hpp"

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cmath>

#include "support/files.hpp"
#include "support/text.hpp"
#include "workloads/data/recordings.hpp"

namespace fxsim::workloads {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kEventBytes = 8;
constexpr std::size_t kDefaultSteps = 10;
constexpr spiking::Extent kSensor{128, 128, 2};
constexpr double kTrainingShare = 0.9;

Extensions aedat_extensions() { return {".aedat"}; }

class Recording {
 public:
  explicit Recording(const fs::path& path) : file_(path), events_(file_.bytes()) {
    constexpr std::string_view kMagic = "#!AER-DAT";
    if (events_.starts_with(kMagic) && !events_.substr(kMagic.size()).starts_with('2')) {
      fail("{}: byte {}: the version is {}, but only AEDAT 2.0 is read", path.string(), kMagic.size(),
           quote(events_.substr(kMagic.size(), 3)));
    }
    while (events_.starts_with('#'))
      events_.remove_prefix(std::min(events_.find('\n'), events_.size() - 1) + 1);
    const std::size_t end = file_.bytes().size();
    if (events_.empty())
      fail("{}: byte {}: the file ends with its header, and has no events", path.string(), end);
    if (const std::size_t extra = events_.size() % kEventBytes; extra != 0) {
      fail("{}: byte {}: the file ends within an event of {} bytes; it is truncated, or not AEDAT 2.0",
           path.string(), end - extra, kEventBytes);
    }
    // SpikingJelly masks stray high bits, but a larger sensor's events nearly all have some.
    std::size_t wide = 0;
    for (std::size_t event = 0; event < count(); ++event) wide += address(event) > UINT16_MAX ? 1 : 0;
    if (wide > count() / 2) {
      fail("{}: from byte {}: {} of {} addresses have more than 16 bits, so these are not a DVS128's events",
           path.string(), end - events_.size(), wide, count());
    }
  }

  [[nodiscard]] std::size_t count() const { return events_.size() / kEventBytes; }

  /// Where in a frame of kSensor it is counted. SpikingJelly swaps the sensor's axes, and reverses both and
  /// the polarity.
  [[nodiscard]] std::size_t place(std::size_t event) const {
    const std::uint32_t reversed = ~address(event);
    const std::size_t row = reversed >> 1 & 0x7f;
    const std::size_t column = reversed >> 8 & 0x7f;
    return (row * kSensor.width + column) * kSensor.channels + (reversed & 1);
  }

 private:
  [[nodiscard]] std::uint32_t address(std::size_t event) const {
    return boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(&events_[event * kEventBytes]));
  }

  MappedFile file_;
  std::string_view events_;
};

void bin_by_number(const Recording& recording, const SequenceSelection& selection, std::span<float> frames) {
  const spiking::Extent extent = selection.extent;
  const std::size_t share = recording.count() / selection.steps;
  const Shape shape = selection.image_shape();
  std::vector<float> counts;
  for (std::size_t step = 0; step < selection.steps; ++step) {
    counts.assign(kSensor.count(), 0);
    const std::size_t end = step + 1 == selection.steps ? recording.count() : (step + 1) * share;
    for (std::size_t event = step * share; event < end; ++event) ++counts[recording.place(event)];
    const std::span<float> frame = frames.subspan(step * extent.count(), extent.count());
    if (extent.positions() == 1) {
      for (std::size_t i = 0; i < frame.size(); ++i) frame[i] = counts[kSensor.from_channels_first(i)];
      continue;
    }
    if (extent != kSensor) {
      counts = resized<float>(counts, {kSensor.height, kSensor.width, kSensor.channels}, shape[0], shape[1],
                              Interpolation::bilinear);
    }
    std::ranges::copy(counts, frame.begin());
  }
}

std::vector<LabelledFile> list_recordings(const fs::path& path, const SequenceSelection& selection) {
  ClassFiles wanted{aedat_extensions(), selection.split, selection.classes, selection.limit};
  if (splits_with(path, wanted.extensions).front() != Split::whole) return list_class_files(path, wanted);
  wanted.split = Split::whole;
  wanted.narrow = [&](Paths& files) {
    const auto training =
        static_cast<std::ptrdiff_t>(std::ceil(static_cast<double>(files.size()) * kTrainingShare));
    const auto cut = files.begin() + training;
    files = selection.split == Split::train ? Paths(files.begin(), cut) : Paths(cut, files.end());
  };
  std::vector<LabelledFile> files = list_class_files(path, wanted);
  if (files.empty()) {
    fail(
        "{}: the test split is the last tenth of each class, but no class has 10 recordings; put the class "
        "folders in a folder named test",
        path.string());
  }
  return files;
}

}  // namespace

std::vector<Split> aedat_splits(const fs::path& path) {
  const std::vector<Split> splits = splits_with(path, aedat_extensions());
  return splits == std::vector{Split::whole} ? std::vector{Split::train, Split::test} : splits;
}

Sequences read_aedat(const fs::path& path, const SequenceSelection& selection) {
  check_event_selection(path, selection, kSensor);
  SequenceSelection binning = selection;
  if (binning.steps == 0) binning.steps = kDefaultSteps;
  std::string description = "events, an equal number in each step";
  if (const spiking::Extent extent = selection.extent; extent.positions() > 1 && extent != kSensor)
    description += fmt::format(", resized to {} x {}", extent.height, extent.width);
  return recordings(std::move(description), list_recordings(path, selection), binning,
                    [](const fs::path& file, const SequenceSelection& how, std::span<float> frames) {
                      bin_by_number(Recording(file), how, frames);
                    });
}

}  // namespace fxsim::workloads
