#pragma once

#include <filesystem>
#include <vector>

#include "workloads/data/samples.hpp"

namespace fxsim::workloads {

/// A data path of any kind. A new kind is a reader in this folder and a row in data_set.cpp.
class DataSet {
 public:
  /// Fails if the path is missing or of no known kind.
  explicit DataSet(std::filesystem::path path);

  [[nodiscard]] bool has(Split split) const;
  /// The selected split, or the whole of a set that is not divided, as the network's inputs.
  [[nodiscard]] Samples read(Selection selection) const;

 private:
  std::filesystem::path path_;
  std::vector<Split> splits_;
  Samples (*read_)(const std::filesystem::path&, const Selection&) = nullptr;
};

}  // namespace fxsim::workloads
