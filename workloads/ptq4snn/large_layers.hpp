/// Weight quantization for layers on which a search for each channel would take too long.
#pragma once

#include "workloads/ptq4snn/moments.hpp"
#include "workloads/ptq4snn/settings.hpp"

namespace fxsim::workloads::ptq4snn {

/// As quantize_weights(), for a layer of one branch with one group. Each channel's scale comes from the
/// inputs' variances alone, and learned rounding is error feedback on all channels at once. The bias is a
/// multiple of `bias_step`, and takes the mean of the error.
void quantize_large_layer(spiking::Layer& layer, const Moments& moments, float bias_step,
                          const Settings& settings);

}  // namespace fxsim::workloads::ptq4snn
