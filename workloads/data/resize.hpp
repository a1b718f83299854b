#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "workloads/network.hpp"

namespace fxsim::workloads {

enum class Interpolation { bilinear, bicubic };

/// Resizes [height, width, channels] with antialiasing: 8-bit pixels as Pillow does, and floats as
/// torchvision does.
template <class Element>
[[nodiscard]] std::vector<Element> resized(std::span<const Element> values, const Shape& shape,
                                           std::int64_t height, std::int64_t width,
                                           Interpolation interpolation);

}  // namespace fxsim::workloads
