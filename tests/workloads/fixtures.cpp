#include "tests/workloads/fixtures.hpp"

#include <random>

#include "support/files.hpp"
#include "workloads/zoo/zoo.hpp"

namespace fxsim::test {

using namespace workloads;

std::string idx_bytes(const std::vector<std::uint32_t>& sizes, const std::string& data) {
  std::string bytes = {0, 0, 8, static_cast<char>(sizes.size())};
  for (const std::uint32_t size : sizes) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
  }
  return bytes + data;
}

std::string striped_images(int count, unsigned seed) {
  std::mt19937 noise(seed);
  std::string pixels;
  for (int image = 0; image < count; ++image) {
    const int label = image % 10;
    for (int i = 0; i < kSide * kSide; ++i) {
      const int across = label < 5 ? i / kSide : i % kSide;
      pixels += static_cast<char>((across % 7 == label % 5 ? 190 : 0) + noise() % 64);
    }
  }
  return pixels;
}

std::string striped_labels(int count) {
  std::string labels;
  for (int image = 0; image < count; ++image) labels += static_cast<char>(image % 10);
  return labels;
}

std::filesystem::path write_stripes(const std::filesystem::path& folder, int train, int test) {
  const auto write = [&](const std::string& split, int count, unsigned seed) {
    const auto size = static_cast<std::uint32_t>(count);
    write_file(folder / (split + "-images-idx3-ubyte"),
               idx_bytes({size, kSide, kSide}, striped_images(count, seed)));
    write_file(folder / (split + "-labels-idx1-ubyte"), idx_bytes({size}, striped_labels(count)));
  };
  write("train", train, 1);
  write("t10k", test, 2);
  return folder;
}

Samples striped_samples(int count, unsigned seed, const ImageTask& task) {
  Samples samples{count};
  for (const char pixel : striped_images(count, seed)) samples.inputs.push_back(pixel_value(pixel));
  for (const char label : striped_labels(count)) samples.labels.push_back(label);
  cut_into_patches(samples, task);
  return samples;
}

Model uniform_model(const Numerics& numerics, float value, const std::string& name) {
  Model model{build_network(name, numerics.projection), numerics};
  for (const Parameter& parameter : model.network.parameters()) {
    model.weights[parameter.name].assign(element_count(parameter.shape), value);
  }
  return model;
}

}  // namespace fxsim::test
