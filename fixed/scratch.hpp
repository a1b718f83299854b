#pragma once

#include <vector>

namespace fxsim::fixed {

/// Room for `size` elements in a buffer that is used again and again. What it held is not kept.
template <class T>
T* at_least(std::vector<T>& scratch, std::size_t size) {
  if (scratch.size() < size) {
    scratch = std::vector<T>();  // Freed first, so that the old and the new are never both held.
    scratch.resize(size);
  }
  return scratch.data();
}

}  // namespace fxsim::fixed
