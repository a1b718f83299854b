/// A projection or a pool in floating point, at a cost that follows the inputs that are not zero.
#pragma once

#include <cstdint>
#include <span>

#include "workloads/spiking/graph.hpp"

namespace fxsim::workloads::spiking {

class LinearMap {
 public:
  /// A tap of the window, and the position that it joins to another.
  struct Link {
    std::size_t tap;
    std::size_t position;
  };

  /// Without the bias.
  LinearMap(const Synapses& projection, Extent input);
  LinearMap(const Window& pool, Extent input);
  LinearMap(Upsample upsample, Extent input);

  [[nodiscard]] Extent input() const { return input_; }
  [[nodiscard]] Extent output() const { return output_; }
  /// The output positions that an input position feeds.
  [[nodiscard]] std::span<const Link> links(std::size_t position) const { return links_[position]; }
  /// The map that takes gradients back.
  [[nodiscard]] LinearMap transposed() const;

  /// y += map(x)
  void add_to(std::span<const float> x, std::span<float> y) const;

 private:
  /// The inputs of one group that are not zero.
  struct Events {
    struct Event {
      /// Where its weights start, within a tap's.
      std::uint32_t row;
      float value;
    };
    std::vector<Event> all;
    /// For each position, and the end.
    std::vector<std::size_t> starts;
  };

  /// For kWidth output channels from `first` on.
  template <std::size_t kWidth>
  void add_tile(const Events& events, std::size_t first, std::span<float> y) const;
  void add_depthwise(std::span<const float> x, std::span<float> y) const;

  Extent input_;
  Extent output_;
  std::size_t groups_;
  std::vector<float> weights_;
  std::vector<std::vector<Link>> links_;
};

}  // namespace fxsim::workloads::spiking
