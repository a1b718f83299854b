#include "models/command_stream.hpp"

#include <utility>

namespace fxsim::models {

CommandStream::Instructions CommandStream::next(const Tile& tile) {
  Instructions instructions;
  if (tile.work.rows == 0) return instructions;
  pe::Command command{tile.work, {}};
  for (std::size_t sram = 0; sram < pe::kStreamSrams; ++sram) {
    if (tile.loads[sram].empty()) continue;
    if (tile.loads[sram] != held_[sram]) {
      held_[sram] = tile.loads[sram];
      buffers_[sram] ^= 1;
      for (memory::Transfer load : tile.loads[sram]) {
        load.buffer = buffers_[sram];
        instructions.emplace_back(load);
      }
    }
    command.buffers[sram] = buffers_[sram];
  }
  if (tile.store) command.buffers[energy::kOutput] = buffers_[energy::kOutput] ^= 1;
  instructions.emplace_back(command);

  if (store_) instructions.emplace_back(*store_);
  store_ = tile.store;
  if (store_) store_->buffer = buffers_[energy::kOutput];
  return instructions;
}

CommandStream::Instructions CommandStream::finish() {
  Instructions instructions;
  if (store_) instructions.emplace_back(*std::exchange(store_, std::nullopt));
  return instructions;
}

}  // namespace fxsim::models
