/// The families of spiking networks that PTQ4SNN was tried on, at any size.
#pragma once

#include "workloads/spiking_zoo/blueprint.hpp"

namespace fxsim::workloads::spiking {

/// Fang et al., "Deep Residual Learning in Spiking Neural Networks", with shortcuts that add spikes.
[[nodiscard]] Blueprint sew_resnet(const Task& task, const std::vector<std::size_t>& widths,
                                   std::size_t blocks);

struct SdtSize {
  std::size_t width = 0;
  std::size_t blocks = 0;
  std::size_t heads = 0;
  /// Which of the stem's four convolutions halve the map.
  std::array<bool, 4> pools{};
  /// For event data, attention's spikes are max-pooled too.
  bool spreads_spikes = false;
};

/// Yao et al., "Spike-driven Transformer".
[[nodiscard]] Blueprint spike_driven_transformer(const Task& task, const SdtSize& size);

struct MetaSize {
  struct Stage {
    std::size_t width;
    std::size_t stride;
    std::size_t blocks;
  };
  /// Three of convolutions, and two of attention.
  std::array<Stage, 5> stages;
  std::size_t heads;
};

/// Yao et al., "Spike-driven Transformer V2". It gives the stream after each stage.
[[nodiscard]] std::vector<NodeId> meta_backbone(Builder& net, const std::string& prefix,
                                                const MetaSize& size);
[[nodiscard]] Blueprint meta_spikeformer(const Task& task, const MetaSize& size);

/// That paper's segmentation model: the backbone, a feature pyramid of `width` channels, and a class for each
/// pixel.
[[nodiscard]] Blueprint spiking_fpn(const Task& task, const MetaSize& backbone, std::size_t width);

}  // namespace fxsim::workloads::spiking
