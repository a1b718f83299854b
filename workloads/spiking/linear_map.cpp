#include "workloads/spiking/linear_map.hpp"

#include <algorithm>
#include <cstring>

#include "workloads/spiking/vectors.hpp"

namespace fxsim::workloads::spiking {

LinearMap::LinearMap(const Synapses& projection, Extent input)
    : input_(input),
      output_(projection.window.slide(input, projection.bias.size())),
      groups_(projection.groups),
      weights_(projection.weights),
      links_(input.positions()) {
  const Window& window = projection.window;
  for (std::size_t out = 0; out < output_.positions(); ++out) {
    for (std::size_t tap = 0; tap < window.taps(); ++tap) {
      if (const auto in = window.source(input, out / output_.width, out % output_.width, tap))
        links_[*in].push_back({tap, out});
    }
  }
}

LinearMap::LinearMap(const Window& pool, Extent input)
    : LinearMap({pool, input.channels, std::vector(pool.taps() * input.channels, 1.0F),
                 std::vector(input.channels, 0.0F)},
                input) {}

LinearMap::LinearMap(Upsample upsample, Extent input)
    : input_(input),
      output_{2 * input.height, 2 * input.width, input.channels},
      groups_(input.channels),
      links_(input.positions()) {
  // Along each axis, an output is 3/4 of the input that it lies in and 1/4 of the next nearest.
  for (const float weight :
       upsample.bilinear ? std::vector{9 / 16.0F, 3 / 16.0F, 3 / 16.0F, 1 / 16.0F} : std::vector{1.0F})
    weights_.insert(weights_.end(), input.channels, weight);
  const auto source = [](std::size_t out, bool next, std::size_t length) {
    return (next ? std::clamp<std::size_t>(out + out % 2 * 2, 1, 2 * length) - 1 : out) / 2;
  };
  for (std::size_t out = 0; out < output_.positions(); ++out) {
    for (std::size_t tap = 0; tap < weights_.size() / input.channels; ++tap) {
      const std::size_t y = source(out / output_.width, tap / 2 != 0, input.height);
      links_[y * input.width + source(out % output_.width, tap % 2 != 0, input.width)].push_back({tap, out});
    }
  }
}

LinearMap LinearMap::transposed() const {
  LinearMap back = *this;
  std::swap(back.input_, back.output_);
  back.links_.assign(output_.positions(), {});
  for (std::size_t in = 0; in < links_.size(); ++in) {
    for (const Link& link : links_[in]) back.links_[link.position].push_back({link.tap, in});
  }
  const std::size_t group_inputs = input_.channels / groups_;
  const std::size_t group_outputs = output_.channels / groups_;
  for (std::size_t row = 0; row < weights_.size() / output_.channels; ++row) {
    for (std::size_t group = 0; group < groups_; ++group) {
      const float* weights = &weights_[row * output_.channels + group * group_outputs];
      float* column = &back.weights_[row / group_inputs * group_outputs * input_.channels +
                                     group * group_inputs + row % group_inputs];
      for (std::size_t out = 0; out < group_outputs; ++out) column[out * input_.channels] = weights[out];
    }
  }
  return back;
}

void LinearMap::add_depthwise(std::span<const float> x, std::span<float> y) const {
  fixed::vectorized([=, this, channels = input_.channels] {
    for (std::size_t position = 0; position < links_.size(); ++position) {
      for (const Link& link : links_[position])
        add_products(&y[link.position * channels], &weights_[link.tap * channels], &x[position * channels],
                     channels);
    }
  });
}

/// The sums stay in registers while a position's inputs are added, and the tile's weights in cache while the
/// positions pass.
template <std::size_t kWidth>
void LinearMap::add_tile(const Events& events, std::size_t first, std::span<float> y) const {
  constexpr std::size_t kLanes = std::min<std::size_t>(kWidth, 8);
  using Lanes [[gnu::vector_size(kLanes * sizeof(float))]] = float;
  const std::size_t outputs = output_.channels;
  for (std::size_t position = 0; position < links_.size(); ++position) {
    const std::span own(events.all.data() + events.starts[position],
                        events.all.data() + events.starts[position + 1]);
    if (own.empty()) continue;
    for (const Link& link : links_[position]) {
      const float* weights = &weights_[link.tap * (input_.channels / groups_) * outputs + first];
      float* out = &y[link.position * outputs + first];
      Lanes sums[kWidth / kLanes];  // NOLINT(*-avoid-c-arrays): a template argument would lose the attribute.
      std::memcpy(sums, out, sizeof sums);
      for (const auto& [row, value] : own) {
        for (std::size_t i = 0; i < kWidth / kLanes; ++i) {
          Lanes part;
          std::memcpy(&part, weights + row + i * kLanes, sizeof part);
          sums[i] += value * part;
        }
      }
      std::memcpy(out, sums, sizeof sums);
    }
  }
}

void LinearMap::add_to(std::span<const float> x, std::span<float> y) const {
  const std::size_t group_inputs = input_.channels / groups_;
  const std::size_t group_outputs = output_.channels / groups_;
  if (group_inputs == 1 && group_outputs == 1) return add_depthwise(x, y);
  thread_local Events events;
  fixed::vectorized([&, &events = events] {
    for (std::size_t group = 0; group < groups_; ++group) {
      events.all.clear();
      events.starts.assign(1, 0);
      for (std::size_t first = group * group_inputs; first < x.size(); first += input_.channels) {
        for_each_nonzero(x.subspan(first, group_inputs), [&](std::size_t channel) {
          events.all.push_back({static_cast<std::uint32_t>(channel * output_.channels), x[first + channel]});
        });
        events.starts.push_back(events.all.size());
      }
      std::size_t first = group * group_outputs;
      const std::size_t end = first + group_outputs;
      for (; first + 64 <= end; first += 64) add_tile<64>(events, first, y);
      for (; first + 16 <= end; first += 16) add_tile<16>(events, first, y);
      for (; first + 8 <= end; first += 8) add_tile<8>(events, first, y);
      for (; first < end; ++first) add_tile<1>(events, first, y);
    }
  });
}

}  // namespace fxsim::workloads::spiking
