#include "pe/writeback.hpp"

#include <utility>

namespace fxsim::pe {

void Writeback::accept(const Setup& setup, std::span<const std::int64_t> values, const Parameters& parameters,
                       bool last) {
  Stage& stage = stages_[oldest_];
  stage.values.resize(values.size());
  stage.valid = true;
  stage.last = last;
  fixed::ChannelValues channels{};
  for (std::size_t p = 0; p < channels.size(); ++p)
    channels[p] = parameters[p].empty() ? nullptr : parameters[p].data();
  counters_.writeback_overflows +=
      write_back(setup.product.writeback, channels,
                 fixed::Block<const std::int64_t>{values.data(), 1, values.size()}, stage.values.data(), 0);
  counters_.writebacks += values.size();
  if (setup.multiplies()) counters_.writeback_multiplies += values.size();
}

void Writeback::begin_step() {
  oldest_ = (oldest_ + 1) % stages_.size();
  Stage& stage = stages_[oldest_];
  if (std::exchange(stage.valid, false)) port_.put(stage.values, stage.last);
}

bool Writeback::busy() const {
  return std::any_of(stages_.begin(), stages_.end(), [](const Stage& stage) { return stage.valid; });
}

}  // namespace fxsim::pe
