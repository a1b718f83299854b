#include "workloads/zoo/lyapunov_resnet.hpp"

#include <fmt/format.h>

#include <array>

#include "workloads/zoo/classifier.hpp"

namespace fxsim::workloads {
namespace {

using Value = Network::Value;

constexpr ImageTask kTask{.height = 28, .width = 28, .channels = 1, .patch = 1, .classes = 10};
constexpr std::array<std::int64_t, 4> kBlockChannels = {16, 16, 32, 32};
constexpr SquareWindow kKeeping{.size = 3, .stride = 1, .padding = 1};
constexpr SquareWindow kHalving{.size = 3, .stride = 2, .padding = 1};

/// A block that adds channels also halves the sides. Its shortcut then bounds its energy, in place of h.
Value block(Network& net, const std::string& prefix, const Value& h, std::int64_t channels,
            Projection projection) {
  const bool halves = channels != h.shape.back();
  const Value hidden = net.relu(net.conv(prefix + "conv_in", h, channels, halves ? kHalving : kKeeping));
  const Value update = net.conv(prefix + "conv_out", hidden, channels, kKeeping);
  const Value shortcut =
      halves ? net.linear(prefix + "shortcut", net.average_pool(prefix + "pool", h, 2), channels) : h;
  return net.next_state(prefix + "state", shortcut, update, shortcut, projection);
}

}  // namespace

Network lyapunov_resnet(const std::string& name, Projection projection) {
  Network net(name, kTask);
  Value h = net.first_state(net.conv("stem", net.input(), kBlockChannels.front(), kHalving));
  for (std::size_t i = 0; i < kBlockChannels.size(); ++i) {
    h = block(net, fmt::format("block{}.", i), h, kBlockChannels.at(i), projection);
  }
  add_classifier(net, net.average_pool("pool", h, h.shape.front()));
  return net;
}

}  // namespace fxsim::workloads
