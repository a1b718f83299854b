/// Small data sets and models that the tests make for themselves.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "workloads/data/samples.hpp"
#include "workloads/model.hpp"

namespace fxsim::test {

inline constexpr int kSide = 28;
inline constexpr workloads::ImageTask kDigits{kSide, kSide, 1, 7, 10};

/// The bytes of an IDX file of unsigned bytes.
std::string idx_bytes(const std::vector<std::uint32_t>& sizes, const std::string& data);

/// Image i is of class i % 10: noise, with stripes whose direction and spacing give the class away.
std::string striped_images(int count, unsigned seed);
std::string striped_labels(int count);

/// Writes both splits of striped images as IDX files, and returns the folder.
std::filesystem::path write_stripes(const std::filesystem::path& folder, int train, int test);
workloads::Samples striped_samples(int count, unsigned seed, const workloads::ImageTask& task = kDigits);

/// A model of the zoo with every parameter set to `value`.
workloads::Model uniform_model(const workloads::Numerics& numerics, float value,
                               const std::string& name = "lyapunov-vit");

}  // namespace fxsim::test
