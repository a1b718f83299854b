/// The inputs of an imported network, in its own layout. They stay in their files, and are read a sample at a
/// time.
#pragma once

#include "workloads/data/data_path.hpp"
#include "workloads/data/image.hpp"

namespace fxsim::workloads {

/// What to read.
struct InputSelection {
  /// Of one sample, as the model declares it.
  Shape shape{};
  Preprocessing preprocessing{};
  /// Labels must be below this.
  std::int64_t classes = 0;
  Split split{};
  std::int64_t limit = 0;  ///< The first so many samples; 0 takes them all.
  /// Whether a shape of three axes is known to be [height, width, channels].
  bool channels_last = false;
};

struct Inputs {
  std::size_t count = 0;
  /// Empty if the data has none.
  std::vector<std::int32_t> labels{};
  /// Any thread may call it.
  std::function<std::vector<float>(std::size_t)> read{};
};

/// For a folder of images with no classes. Empty if `path` is not one.
[[nodiscard]] std::vector<Split> plain_folder_splits(const std::filesystem::path& path);

/// A data path of any kind. A folder of images with no classes is one too.
class InputSet : public DataPath<Inputs, InputSelection> {
 public:
  /// Fails if the path is missing or of no known kind.
  explicit InputSet(std::filesystem::path path);

  /// The selected split, or the whole of a set that is not divided.
  [[nodiscard]] Inputs read(const InputSelection& selection) const;
};

}  // namespace fxsim::workloads
