#include "workloads/data/class_image.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <memory>

#include "support/error.hpp"
#include "support/files.hpp"

namespace fxsim::workloads {

// Through libpng, since stb gives only the colours of a palette.
Image read_class_image(const std::filesystem::path& path, const std::function<void(const Shape&)>& check) {
  const MappedFile file(path);
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, decltype(&png_image_free)> release(&png, png_image_free);
  if (png_image_begin_read_from_memory(&png, file.bytes().data(), file.bytes().size()) == 0)
    fail("{}: header: not a PNG image that can be read: {}", path.string(), std::data(png.message));
  if ((png.format & PNG_FORMAT_FLAG_COLORMAP) == 0 && png.format != PNG_FORMAT_GRAY) {
    fail(
        "{}: header: its pixels are colours, not classes; save it with a palette, or as 8-bit grey with no "
        "alpha",
        path.string());
  }
  check({png.height, png.width, 1});
  Image image = Image::black(png.height, png.width, 1);
  png.format = PNG_FORMAT_RGBA_COLORMAP;
  std::array<png_byte, PNG_IMAGE_MAXIMUM_COLORMAP_COMPONENTS(PNG_FORMAT_RGBA_COLORMAP)> palette{};
  if (png_image_finish_read(&png, nullptr, image.pixels.data(), 0, palette.data()) == 0)
    fail("{}: pixel data: the image is truncated or corrupt", path.string());
  return image;
}

Image resized_by_nearest(const Image& image, std::size_t height, std::size_t width) {
  Image out = Image::black(static_cast<std::int64_t>(height), static_cast<std::int64_t>(width), 1);
  const auto under = [](std::size_t i, std::size_t from, std::size_t to) {
    return (2 * i + 1) * from / (2 * to);
  };
  std::vector<std::size_t> columns(width);
  for (std::size_t x = 0; x < width; ++x) columns[x] = under(x, image.width, width);
  for (std::size_t y = 0; y < height; ++y) {
    const std::uint8_t* row = &image.pixels[under(y, image.height, height) * image.width];
    std::ranges::transform(columns, &out.pixels[y * width], [row](std::size_t x) { return row[x]; });
  }
  return out;
}

}  // namespace fxsim::workloads
