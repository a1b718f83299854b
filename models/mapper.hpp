/// Tiles a trace for a design. A layer's commands stay a loop nest, so a program's size follows its layers,
/// and not its MACs or samples.
#pragma once

#include <boost/container/static_vector.hpp>

#include "memory/transfer.hpp"
#include "models/tiling.hpp"

namespace fxsim::models {

/// One command of a unit, with what its buffers must hold and where its results go. Buffers are not chosen
/// yet.
struct Tile {
  using Loads = boost::container::static_vector<memory::Transfer, fixed::kParameterCount>;
  /// For each SRAM; none where the command does not read it.
  std::array<Loads, pe::kStreamSrams> loads;
  /// It has no rows where a short last tile needs fewer phases than the others.
  pe::Work work;
  std::optional<memory::Transfer> store;
};

/// Where a tensor lies in DRAM. Its elements are packed, row-major, and a batch's samples follow each other.
struct Placement {
  std::uint64_t byte = 0;
  /// Elements from one sample to the next: 0 for a constant.
  std::uint64_t sample_stride = 0;
  int bits = 0;
};

/// One op's commands for one step of one batch.
class Layer {
 public:
  /// The loops, outermost first.
  enum Loop : std::size_t { kSample, kGroup, kOuter, kInner, kPhase, kLoops };
  using Index = std::array<std::uint64_t, kLoops>;

  Layer(const traces::Op& op, const pe::Setup& setup, const Arch& arch, std::uint64_t samples,
        const std::vector<Placement>& placements);

  [[nodiscard]] const Index& trips() const { return trips_; }
  /// How many of a loop's first trips differ only in their addresses.
  [[nodiscard]] std::uint64_t alike_trips(std::size_t loop) const;
  [[nodiscard]] Tile tile(const Index& index) const;

  [[nodiscard]] traces::Unit unit() const { return op_.unit; }
  [[nodiscard]] const pe::Setup& setup() const { return setup_; }

 private:
  struct Span {
    std::uint64_t first;
    std::uint64_t size;
  };
  struct Operand {
    Placement placement;
    traces::Operand view;
  };

  /// The `index`th piece of `size` out of `whole`.
  [[nodiscard]] static Span part(std::uint64_t index, std::uint64_t size, std::uint64_t whole);
  [[nodiscard]] Tile product_tile(const Index& index) const;
  [[nodiscard]] Tile row_tile(const Index& index) const;
  [[nodiscard]] static memory::Transfer transfer(energy::Memory sram, const Operand& operand,
                                                 const Index& index, Span rows, Span cols);
  /// Adds the store, and the loads of the parameters.
  void add_results(Tile& tile, const Index& index, Span rows, Span cols) const;

  const traces::Op& op_;
  const pe::Setup& setup_;
  pe::ArrayShape array_;
  Operand a_;
  Operand b_;
  Operand out_;
  std::array<Operand, fixed::kParameterCount> parameters_{};
  /// The op's rows, times the batch's samples where those can be rows of one matrix.
  std::uint64_t rows_;
  Tiling tiling_;
  Index trips_{};
};

/// One step of a batch of samples. Layers run one after another, and every tensor passes through DRAM.
struct Program {
  /// For each of the trace's tensors.
  std::vector<Placement> placements;
  std::uint64_t dram_bytes = 0;
  /// For each of the trace's ops. They refer to the trace and the design.
  std::vector<Layer> layers;
};

/// `count` batches of `samples` each.
struct Batches {
  std::uint64_t count = 0;
  std::uint64_t samples = 0;
  Program program;
};

/// The full batches, and then a shorter one if samples are left. All programs lay DRAM out alike.
using Schedule = std::vector<Batches>;

[[nodiscard]] Schedule map_trace(const traces::Trace& trace, const Design& design);

}  // namespace fxsim::models
