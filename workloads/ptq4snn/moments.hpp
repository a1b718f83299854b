/// The second moments of a projection's inputs. With them, the squared error that a change e in one channel's
/// weights makes in its current is e' H e, and no sample has to be run again.
#pragma once

#include "workloads/spiking/simulation.hpp"

namespace fxsim::workloads::ptq4snn {

/// H for one group of a projection. Its last input is the constant 1 of the bias.
struct Moments {
  std::size_t size = 0;
  /// [size, size]. Empty if that would be too large: then every input counts alike and alone.
  std::vector<float> products{};
  /// How many inputs they were summed over.
  std::size_t rows = 0;
};

/// By node, branch and group.
using NetworkMoments = std::vector<std::vector<std::vector<Moments>>>;

/// Inputs are first summed over as many steps as the layer's states remember, since that is what they see.
[[nodiscard]] NetworkMoments measure_moments(const spiking::FoldedNetwork& network,
                                             const spiking::Calibration& calibration);

}  // namespace fxsim::workloads::ptq4snn
