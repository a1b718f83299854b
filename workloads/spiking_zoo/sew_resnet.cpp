#include <fmt/format.h>

#include "workloads/spiking_zoo/families.hpp"

namespace fxsim::workloads::spiking {
namespace {

/// These neurons have no leak, and so need less.
constexpr double kDrive = 0.7;

/// A container of a convolution and a batch norm, and its neurons.
NodeId unit(Builder& net, const std::string& container, const std::string& neurons, NodeId x,
            const Convolution& conv) {
  return net.integrate_and_fire(neurons,
                                net.norm(container + ".1", net.conv(container + ".0", x, conv), kDrive));
}

NodeId block(Builder& net, const std::string& name, NodeId x, std::size_t width, std::size_t stride,
             bool projected) {
  NodeId y = unit(net, name + ".conv1", name + ".sn1", x, {width, 3, stride});
  y = unit(net, name + ".conv2", name + ".sn2", y, {width, 3});
  if (stride != 1) x = unit(net, name + ".downsample.0", name + ".downsample.1", x, {width, 1, stride});
  // A projected stream is no longer a count of spikes.
  return projected ? net.residual(name, x, y) : net.add({name, net.extent(y), Sum{}, {y, x}});
}

}  // namespace

Blueprint sew_resnet(const Task& task, const std::vector<std::size_t>& widths, std::size_t blocks) {
  Builder net(task);
  NodeId x = net.norm("bn1", net.conv("conv1", 0, {widths.front(), 7, 2}), kDrive);
  x = net.max_pool("maxpool", net.integrate_and_fire("sn1", x), 2);
  for (std::size_t stage = 0; stage < widths.size(); ++stage) {
    for (std::size_t i = 0; i < blocks; ++i)
      x = block(net, fmt::format("layer{}.{}", stage + 1, i), x, widths[stage], stage > 0 && i == 0 ? 2 : 1,
                task.projected);
  }
  x = net.classifier("fc", net.mean_of_positions("avgpool", x), task.classes);
  return std::move(net).finish(x);
}

}  // namespace fxsim::workloads::spiking
