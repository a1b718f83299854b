/// The inputs of a spiking network: samples over time. They stay in their files, and are read a sample at a
/// time.
#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "workloads/data/data_path.hpp"
#include "workloads/data/image.hpp"
#include "workloads/spiking/geometry.hpp"

namespace fxsim::traces {
class TraceWriter;
}  // namespace fxsim::traces

namespace fxsim::workloads {

/// What to read.
struct SequenceSelection {
  /// Of one step of the network's input.
  spiking::Extent extent{};
  std::int64_t classes = 0;
  Split split{};
  std::int64_t limit = 0;  ///< The first so many samples; 0 takes them all.
  std::size_t steps = 0;   ///< 0 leaves it to the data.
  std::int64_t bin_us = 0;
  /// For images only. Scenes and Pascal VOC take just its mean and deviation.
  Preprocessing preprocessing{};
  /// The height and width of the network's map of classes; 1 x 1 is a class a sample. Its channels are
  /// unused.
  spiking::Extent label_extent{};

  [[nodiscard]] std::size_t count_of(std::size_t available) const {
    return limit == 0 ? available : std::min<std::size_t>(limit, available);
  }
  [[nodiscard]] bool wants_maps() const { return label_extent.positions() > 1; }
  /// `extent` as [height, width, channels].
  [[nodiscard]] Shape image_shape() const;
  /// Fails, giving `reason`, if a resize or a crop is asked for.
  void refuse_reshaping(const std::filesystem::path& path, std::string_view reason) const;
  /// The same, for a mean or a deviation too.
  void refuse_preprocessing(const std::filesystem::path& path, std::string_view reason) const;
};

/// An 8-bit pixel p is read as p / 256, which a fixed-point format holds exactly, and stands for p / 255.
inline constexpr double kPixelGain = 256.0 / 255;

/// A class for each position of each sample. They are too many to hold, so they are read as the samples are.
struct LabelMaps {
  std::size_t positions = 0;
  /// Every label is below this.
  int classes = 0;
  /// Fills [height, width] with one sample's, -1 for a position to ignore. Any thread may call it.
  std::function<void(std::size_t, std::span<std::int32_t>)> read{};
};

struct Sequences {
  /// What the data was taken for, in a few words.
  std::string description;
  std::size_t count = 0;
  std::size_t steps = 0;
  /// A class for each sample. Empty if the data has none, or has `maps`.
  std::vector<std::int32_t> labels{};
  /// Fills [steps, height, width, channels] with one sample. Any thread may call it.
  std::function<void(std::size_t, std::span<float>)> read{};
  /// The network's input is this times what `read` gives.
  double gain = 1;
  /// In place of `labels`, if the selection wants maps.
  std::optional<LabelMaps> maps{};
  /// All that `read` can give besides 0, where that is known without reading, as it is for 8-bit pixels.
  std::vector<float> possible_values{};

  /// The fixed-point format: levels from `least` to `greatest`, in steps of 2^-frac.
  int frac = 0;
  std::int32_t least = 0;
  std::int32_t greatest = 0;

  /// As `read`, but rounded to the format's levels.
  void read_levels(std::size_t sample, std::span<float> levels) const;

  /// These serve both `labels` and `maps`.
  [[nodiscard]] bool has_labels() const { return maps || !labels.empty(); }
  [[nodiscard]] std::size_t label_positions() const { return maps ? maps->positions : 1; }
  /// Fills label_positions() values.
  void read_labels(std::size_t sample, std::span<std::int32_t> out) const;
  /// Gives the trace its labels, if there are any.
  void write_labels(traces::TraceWriter& trace) const;
};

/// Sets the narrowest format of up to `most_bits` bits that holds every sample: exactly, if one does. It
/// reads them all, unless their possible values are known.
void choose_format(Sequences& data, std::size_t step_elements, int most_bits);

/// A data path of any kind: event files, a .safetensors file, or images that are shown at every step. If
/// the selection wants maps, IDX files give synthetic scenes.
class SequenceSet : public DataPath<Sequences, SequenceSelection> {
 public:
  /// Fails if the path is missing or of no known kind.
  explicit SequenceSet(std::filesystem::path path);

  /// The selected split, or the whole of a set that is not divided.
  [[nodiscard]] Sequences read(const SequenceSelection& selection) const;
};

}  // namespace fxsim::workloads
