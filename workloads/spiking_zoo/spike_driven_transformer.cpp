#include <fmt/format.h>

#include "workloads/spiking_zoo/families.hpp"
#include "workloads/spiking_zoo/mlp.hpp"

namespace fxsim::workloads::spiking {
namespace {

NodeId stem(Builder& net, const SdtSize& size) {
  NodeId x = 0;
  for (std::size_t i = 0; i < size.pools.size(); ++i) {
    const auto name = [i](const char* part) {
      return fmt::format("patch_embed.{}{}", part, i == 0 ? "" : std::to_string(i));
    };
    const bool last = i + 1 == size.pools.size();
    // The greatest of nine currents lies well above each.
    const double drive = Builder::kLifDrive / (last && size.pools[i] ? 2 : 1);
    x = net.norm(name("proj_bn"), net.conv(name("proj_conv"), x, {size.width >> (3 - i), 3}), drive);
    if (!last) x = net.lif(name("proj_lif"), x);
    if (size.pools[i]) x = net.max_pool(name("maxpool"), x, 2);
  }
  const NodeId position =
      net.conv("patch_embed.rpe_conv", net.lif("patch_embed.proj_lif3", x), {size.width, 3});
  return net.residual("patch_embed", x, net.norm("patch_embed.rpe_bn", position, Builder::kBranchDrive));
}

/// A 3 x 3 max-pool over each head's matrix of tokens by channels, as one pool along each of those axes.
NodeId spread_in_heads(Builder& net, const std::string& name, NodeId x, std::size_t heads) {
  const Extent map = net.extent(x);
  const Window down{.size = {3, 1}, .padding_before = {1, 0}, .padding_after = {1, 0}};
  const Window across{.size = {1, 3}, .padding_before = {0, 1}, .padding_after = {0, 1}};
  const Extent tokens{map.positions(), 1, map.channels};
  const Extent channels{map.positions() * heads, map.channels / heads, 1};
  x = net.add({name + ".tokens", tokens, Reshape{}, {x}});
  x = net.add({name + ".over_tokens", tokens, MaxPool{down}, {x}});
  x = net.add({name + ".channels", channels, Reshape{}, {x}});
  x = net.add({name + ".over_channels", channels, MaxPool{across}, {x}});
  return net.add({name, map, Reshape{}, {x}});
}

NodeId attention(Builder& net, const std::string& name, NodeId x, const SdtSize& size) {
  const NodeId spikes = net.lif(name + ".shortcut_lif", x);
  const auto project = [&](const std::string& part, bool spreads) {
    const NodeId y =
        net.lif(part + "_lif", net.norm(part + "_bn", net.conv(part + "_conv", spikes, {size.width})));
    return spreads ? net.max_pool(part + "_pool", y, 1) : y;
  };
  const auto product = [&](const std::string& part, NodeId a, NodeId b) {
    const NodeId y = net.add({part, net.extent(a), Product{}, {a, b}});
    return size.spreads_spikes ? spread_in_heads(net, part + "_pool", y, size.heads) : y;
  };
  const NodeId query = project(name + ".q", false);
  const NodeId key = project(name + ".k", size.spreads_spikes);
  const NodeId value = project(name + ".v", size.spreads_spikes);
  const NodeId counts = net.sum_of_positions(name + ".kv_sum", product(name + ".kv", key, value));
  const NodeId masked = product(name + ".qkv", query, net.lif(name + ".talking_heads_lif", counts, 0.5));
  const auto heads = static_cast<std::int64_t>(size.heads);
  net.declare({.name = name + ".talking_heads.weight",
               .shape = {heads, heads, 1},
               .role = Blueprint::Parameter::Role::unused});
  const NodeId y = net.conv(name + ".proj_conv", masked, {.channels = size.width, .bias = true});
  return net.residual(name, x, net.norm(name + ".proj_bn", y, Builder::kBranchDrive));
}

}  // namespace

Blueprint spike_driven_transformer(const Task& task, const SdtSize& size) {
  Builder net(task);
  NodeId x = stem(net, size);
  for (std::size_t i = 0; i < size.blocks; ++i) {
    x = attention(net, fmt::format("block.{}.attn", i), x, size);
    x = mlp(net, fmt::format("block.{}.mlp", i), x, 4);
  }
  x = net.classifier("head", net.lif("head_lif", net.mean_of_positions("pool", x)), task.classes);
  return std::move(net).finish(x);
}

}  // namespace fxsim::workloads::spiking
