#pragma once

#include <variant>

#include "models/mapper.hpp"

namespace fxsim::models {

/// For the DMA, or for the layer's unit.
using Instruction = std::variant<memory::Transfer, pe::Command>;

/// Turns a layer's tiles into the sequencer's instructions.
///
/// What a buffer already holds is not loaded again; anything else goes to the SRAM's other buffer. A tile's
/// store comes after the next tile's loads and command, so that the DMA works beside the unit.
class CommandStream {
 public:
  /// Two operands, the parameters, the command and a store.
  using Instructions = boost::container::static_vector<Instruction, fixed::kParameterCount + 4>;

  [[nodiscard]] Instructions next(const Tile& tile);
  /// The last store.
  [[nodiscard]] Instructions finish();

 private:
  std::array<Tile::Loads, pe::kStreamSrams> held_;
  /// The buffer of each SRAM that was filled last.
  std::array<int, pe::kStreamSrams> buffers_{1, 1, 1, 1};
  std::optional<memory::Transfer> store_;
};

/// A layer's instructions, one at a time.
class InstructionQueue {
 public:
  InstructionQueue() = default;
  explicit InstructionQueue(const Layer& layer);

  [[nodiscard]] bool empty() const { return instructions_.empty(); }
  [[nodiscard]] const Instruction& front() const { return instructions_.front(); }
  void pop();
  /// The tile of a command at the front.
  [[nodiscard]] const Tile& tile() const { return tile_; }

 private:
  void refill();

  const Layer* layer_ = nullptr;
  /// The next tile; none after the last.
  std::optional<Layer::Index> index_;
  Tile tile_;
  CommandStream stream_;
  CommandStream::Instructions instructions_;
};

}  // namespace fxsim::models
