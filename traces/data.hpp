/// Where a tensor's values come from. They stay as compact as they were stored, and are widened as they are
/// read.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "fixed/format.hpp"
#include "traces/safetensors.hpp"

namespace fxsim::traces {

class Data {
 public:
  Data() = default;
  Data(const Data&) = delete;
  Data& operator=(const Data&) = delete;
  virtual ~Data() = default;

  /// Fills `out` with the elements from `first` on. Any thread may call it.
  virtual void read(std::size_t first, std::span<fixed::Value> out) const = 0;
};

[[nodiscard]] std::shared_ptr<const Data> listed_data(const std::vector<std::int64_t>& values);

/// Fails, naming the element, unless the tensor holds only integers from `min` to `max`.
[[nodiscard]] std::shared_ptr<const Data> stored_data(const MappedFile& mapping, const StoredTensor& tensor,
                                                      std::int64_t min, std::int64_t max);

/// An endless run of uniform signed 8-bit values: the bytes of SplitMix64's outputs. Each `stream` has its
/// own.
[[nodiscard]] std::shared_ptr<const Data> random_data(std::uint64_t seed, std::uint64_t stream);

}  // namespace fxsim::traces
