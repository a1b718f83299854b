#include <fmt/format.h>

#include "workloads/spiking_zoo/families.hpp"

namespace fxsim::workloads::spiking {
namespace {

constexpr std::size_t kLevels = 4;
/// The neck has no batch norms, so its seeded weights make up for the sparseness of spikes.
constexpr double kNeckGain = 4;

/// `name` is a sequence of neurons and a container.
NodeId neck_conv(Builder& net, const std::string& name, NodeId x, std::size_t width, std::size_t size) {
  return net.conv(name + ".1.0.conv", net.lif(name + ".0", x),
                  {.channels = width, .size = size, .bias = true, .gain = kNeckGain});
}

/// Brings one level to the first one's size.
NodeId scale_head(Builder& net, NodeId x, std::size_t level) {
  for (std::size_t i = 0; i < std::max<std::size_t>(level, 1); ++i) {
    const std::string name = fmt::format("decode_head.scale_heads.{}.{}", level, i);
    x = net.norm(name + ".1.0.bn",
                 net.conv(name + ".1.0.conv", net.lif(name + ".0", x), {net.channels(x), 3}));
    if (level > 0) x = net.upsample(name + ".1.1", x, /*bilinear=*/true);
  }
  return x;
}

}  // namespace

Blueprint spiking_fpn(const Task& task, const MetaSize& backbone, std::size_t width) {
  Builder net(task);
  std::vector<NodeId> levels = meta_backbone(net, "backbone.", backbone);
  levels.erase(levels.begin() + kLevels - 1);  // The last two stages have one size.
  for (std::size_t i = kLevels; i-- > 0;) {
    const std::string name = fmt::format("neck.lateral_convs.{}", i);
    levels[i] =
        neck_conv(net, name, net.mean_of_steps(fmt::format("backbone.x{}", i + 1), levels[i]), width, 1);
    if (i + 1 < kLevels)
      levels[i] =
          net.residual(name, levels[i], net.upsample(name + ".above", levels[i + 1], /*bilinear=*/false));
  }
  NodeId x = 0;
  for (std::size_t i = 0; i < kLevels; ++i) {
    const NodeId y =
        scale_head(net, neck_conv(net, fmt::format("neck.fpn_convs.{}", i), levels[i], width, 3), i);
    x = i == 0 ? y : net.residual(fmt::format("decode_head.scale_heads.{}", i), x, y);
  }
  x = net.classifier("decode_head.conv_seg", net.lif("decode_head.decode_lif", x), task.classes, 4);
  x = net.upsample("seg_logits", x, /*bilinear=*/true);
  return std::move(net).finish(x);
}

}  // namespace fxsim::workloads::spiking
