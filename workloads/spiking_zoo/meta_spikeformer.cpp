#include <fmt/format.h>

#include "workloads/spiking_zoo/families.hpp"
#include "workloads/spiking_zoo/mlp.hpp"

namespace fxsim::workloads::spiking {
namespace {

NodeId conv_block(Builder& net, const std::string& name, NodeId x) {
  const std::size_t width = net.channels(x);
  const std::string mixer = name + ".Conv";
  NodeId y = net.conv(mixer + ".pwconv1", net.lif(mixer + ".lif1", x), {2 * width});
  y = net.lif(mixer + ".lif2", net.norm(mixer + ".bn1", y));
  y = net.conv(mixer + ".dwconv", y, {.channels = 2 * width, .size = 7, .depthwise = true});
  y = net.norm(mixer + ".bn2", net.conv(mixer + ".pwconv2", y, {width}), Builder::kBranchDrive);
  x = net.residual(mixer, x, y);
  y = net.conv(name + ".conv1", net.lif(name + ".lif1", x), {kExpansion * width, 3});
  y = net.conv(name + ".conv2", net.lif(name + ".lif2", net.norm(name + ".bn1", y)), {width, 3});
  return net.residual(name, x, net.norm(name + ".bn2", y, Builder::kBranchDrive));
}

/// Pointwise, depthwise and pointwise again, with no neurons between them.
NodeId rep_conv(Builder& net, const std::string& name, NodeId x, double drive) {
  const std::size_t width = net.channels(x);
  const std::string body = name + ".0.body";
  x = net.norm(body + ".1.bn", net.conv(body + ".0", x, {width}), 1);
  x = net.conv_padded_by_norm(body + ".2.0", x, {.channels = width, .size = 3, .depthwise = true});
  x = net.norm(body + ".2.2", net.conv(body + ".2.1", x, {width}), 1);
  return net.norm(name + ".1", x, drive);
}

NodeId attention_block(Builder& net, const std::string& block, NodeId x, std::size_t heads) {
  const std::string name = block + ".attn";
  const NodeId spikes = net.lif(name + ".head_lif", x);
  std::vector<NodeId> parts;
  for (const char* part : {".q", ".k", ".v"})
    parts.push_back(
        net.lif(name + part + "_lif", rep_conv(net, name + part + "_conv", spikes, Builder::kLifDrive)));
  NodeId y = net.add({name + ".qkv", net.extent(x), Attention{heads}, parts});
  y = net.lif(name + ".attn_lif", net.scaled(name + ".scale", y, 0.125), 0.5);
  x = net.residual(name, x, rep_conv(net, name + ".proj_conv", y, Builder::kBranchDrive));
  return mlp(net, block + ".mlp", x, 3);
}

}  // namespace

std::vector<NodeId> meta_backbone(Builder& net, const std::string& prefix, const MetaSize& size) {
  constexpr std::array kStages{"1_1", "1_2", "2", "3", "4"};
  std::vector<NodeId> streams;
  NodeId x = 0;
  for (std::size_t s = 0; s < kStages.size(); ++s) {
    const MetaSize::Stage& stage = size.stages[s];
    const std::string name = prefix + "downsample" + kStages[s];
    if (s > 0) x = net.lif(name + ".encode_lif", x);
    x = net.conv(name + ".encode_conv", x, {stage.width, s == 0 ? 7U : 3U, stage.stride, /*bias=*/true});
    x = net.norm(name + ".encode_bn", x);
    for (std::size_t i = 0; i < stage.blocks; ++i) {
      if (s > 2) {
        x = attention_block(net, fmt::format("{}block{}.{}", prefix, kStages[s], i), x, size.heads);
      } else {
        x = conv_block(
            net,
            fmt::format("{}ConvBlock{}{}.0", prefix, kStages[s], s == 2 ? fmt::format("_{}", i + 1) : ""), x);
      }
    }
    streams.push_back(x);
  }
  return streams;
}

Blueprint meta_spikeformer(const Task& task, const MetaSize& size) {
  Builder net(task);
  const NodeId mean = net.mean_of_positions("pool", meta_backbone(net, "", size).back());
  const bool head_spikes = task.head == Task::Head::spikes;
  const NodeId spikes = head_spikes || task.distilled ? net.lif("lif", mean) : mean;
  NodeId x = net.classifier("head", head_spikes ? spikes : mean, task.classes);
  if (task.distilled) {
    const NodeId second = net.conv("head_kd", spikes, {.channels = task.classes, .bias = true, .rank = 2});
    x = net.scaled("heads.mean", net.add({"heads", net.extent(x), Sum{}, {x, second}}), 0.5);
  }
  return std::move(net).finish(x);
}

}  // namespace fxsim::workloads::spiking
