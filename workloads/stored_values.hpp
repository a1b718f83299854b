/// The values of a tensor in a safetensors file.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "traces/safetensors.hpp"

namespace fxsim::workloads {

/// `count` elements from `first` on, converted.
template <class T>
std::vector<T> stored_values(const traces::StoredTensor& stored, std::size_t count, std::size_t first = 0) {
  return stored.with_type([&](auto element) {
    std::vector<T> values(count);
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(&element, stored.bytes.data() + (first + i) * sizeof element, sizeof element);
      values[i] = static_cast<T>(+element);
    }
    return values;
  });
}

inline constexpr float kLargestStored = 1e6F;

/// Fails, naming the element, at a NaN, an infinity, or a value far beyond every format.
inline std::vector<float> finite_values(const traces::StoredTensor& stored, std::size_t count,
                                        std::size_t first = 0, float largest = kLargestStored) {
  std::vector<float> values = stored_values<float>(stored, count, first);
  const auto bad =
      std::ranges::find_if_not(values, [largest](float value) { return std::abs(value) <= largest; });
  if (bad != values.end()) {
    fail("{0}: element {1} is {2}; values must be finite, from -{3} to {3}", stored.where,
         first + (bad - values.begin()), *bad, largest);
  }
  return values;
}

}  // namespace fxsim::workloads
