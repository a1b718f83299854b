/// Images of one channel whose pixels are classes.
#pragma once

#include "workloads/data/image.hpp"

namespace fxsim::workloads {

/// The indices of a PNG file with a palette, or the values of a grey one. `check` sees [height, width, 1]
/// before the pixels are decoded.
[[nodiscard]] Image read_class_image(const std::filesystem::path& path,
                                     const std::function<void(const Shape&)>& check);

/// Each new pixel is the old one under its centre.
[[nodiscard]] Image resized_by_nearest(const Image& image, std::size_t height, std::size_t width);

}  // namespace fxsim::workloads
