/// Vectors for the array, and for a MAC, which is an array of one.
#include <fmt/format.h>

#include <memory>

#include "fixed/arithmetic.hpp"
#include "rtl/unit_vectors.hpp"

namespace fxsim::rtl {
namespace {

using fixed::Format;
using fixed::Wide;

/// An accumulator is driven to overflow if that takes no more beats than this, or no more products than that.
constexpr int kClimbBeats = 1 << 10;
constexpr int kClimbProducts = 1 << 17;
/// Each run has about this many random sums, in at least this many folds.
constexpr int kRandomSums = 200;
constexpr int kRandomFolds = 6;

/// The operands of each row and of each column, beat by beat.
struct Fold {
  std::vector<Words> inputs;
  std::vector<Words> weights;
};

/// The folds for one choice of signs.
struct ProductRun {
  UnitVectors& vectors;
  int rows = 1;
  int cols = 1;
  Format x;
  Format w;
  fixed::Accumulator accumulator;

  void send(Fold operands) const {
    const auto fold = std::make_shared<const Fold>(std::move(operands));
    const std::size_t depth = fold->inputs[0].size();
    // Last beats must be `rows` apart.
    for (auto beat = static_cast<int>(depth); beat < rows; ++beat) vectors.send(Words(rows + cols + 1));
    for (std::size_t k = 0; k < depth; ++k) {
      Words beat;
      for (const Words& row : fold->inputs) beat.push_back(row[k]);
      for (const Words& col : fold->weights) beat.push_back(col[k]);
      beat.push_back(k + 1 == depth ? 1 : 0);
      vectors.send(std::move(beat));
    }
    for (int row = rows - 1; row >= 0; --row) {
      Words sums(cols);
      for (int col = 0; col < cols; ++col) {
        for (std::size_t k = 0; k < depth; ++k)
          sums[col] = accumulator.keep(sums[col] + fold->inputs[row][k] * fold->weights[col][k]);
      }
      vectors.results.push_back({std::move(sums), true, [fold, row, x = x, w = w](std::size_t col) {
                                   const bool alone = fold->inputs.size() * fold->weights.size() == 1;
                                   return fmt::format("{}the sum of {} inputs {} times {} weights {}",
                                                      alone ? "" : fmt::format("PE ({}, {}), ", row, col),
                                                      in_words(x), in_words(fold->inputs[row]), in_words(w),
                                                      in_words(fold->weights[col]));
                                 }});
    }
  }

  void send_to_all(const Words& inputs, const Words& weights) const {
    send({std::vector(rows, inputs), std::vector(cols, weights)});
  }

  void send_corners() const {
    for (const Wide input : {x.min(), x.max()}) {
      for (const Wide weight : {w.min(), w.max()}) send_to_all({input}, {weight});
    }
  }

  /// Climbs past one end of the accumulator by the largest steps, and again with steps back after it, which
  /// tell an accumulator that saturates after every add from one that does so at the end.
  void send_overflow(int direction) const {
    std::vector<std::pair<Wide, Wide>> corners{
        {x.min(), w.min()}, {x.min(), w.max()}, {x.max(), w.min()}, {x.max(), w.max()}};
    const auto step = [=](const std::pair<Wide, Wide>& corner) {
      return corner.first * corner.second * direction;
    };
    const auto [back, ahead] = std::ranges::minmax(corners, {}, step);
    if (step(ahead) <= 0) return;
    const Wide beats = (Wide{1} << (accumulator.bits - 1)) / step(ahead) + 2;
    if (beats > std::max(kClimbBeats, kClimbProducts / (rows * cols))) return;
    Words inputs(static_cast<std::size_t>(beats), ahead.first);
    Words weights(inputs.size(), ahead.second);
    send_to_all(inputs, weights);
    inputs.push_back(back.first);
    weights.push_back(back.second);
    send_to_all(inputs, weights);
  }

  void send_random(Draws& draws) const {
    const int depth = draws.one_in(2) ? draws.small(1, 3) : draws.small(1, rows + 24);
    const auto operands = [&](int lanes, Format format) {
      std::vector<Words> drawn(lanes, Words(depth));
      for (Words& lane : drawn) std::ranges::generate(lane, [&] { return draws.value(format.range()); });
      return drawn;
    };
    send({operands(rows, x), operands(cols, w)});
  }
};

/// `ports` lacks only what the MAC and the array share.
UnitVectors product_vectors(UnitPorts ports, int rows, int cols, const models::Arch& arch, Draws& draws) {
  const UnitWidths bits(arch);
  ports.parameters.insert(ports.parameters.end(),
                          {{"INPUT_BITS", bits.input},
                           {"WEIGHT_BITS", bits.weight},
                           {"ACC_BITS", bits.accumulator},
                           {"SATURATE", arch.accumulator_overflow == fixed::Overflow::saturate ? 1 : 0},
                           {"STAGES", arch.pipeline_stages}});
  ports.settings = {{"input_signed_i"}, {"weight_signed_i"}};
  UnitVectors vectors{std::move(ports)};
  for (const bool input_signed : {true, false}) {
    for (const bool weight_signed : {true, false}) {
      vectors.start_run({input_signed, weight_signed});
      const ProductRun run{vectors,
                           rows,
                           cols,
                           {bits.input, input_signed},
                           {bits.weight, weight_signed},
                           {bits.accumulator, arch.accumulator_overflow}};
      run.send_corners();
      for (int fold = 0; fold < std::max(kRandomFolds, kRandomSums / (rows * cols)); ++fold)
        run.send_random(draws);
      run.send_overflow(1);
      run.send_overflow(-1);
    }
  }
  return vectors;
}

}  // namespace

UnitVectors mac_vectors(const models::Arch& arch, Draws& draws) {
  const UnitWidths bits(arch);
  return product_vectors({.module = "fx_mac",
                          .inputs = {{"input_i", bits.input}, {"weight_i", bits.weight}, {"last_i"}},
                          .outputs = {{"sum_o", bits.accumulator}},
                          .valid = "done_o"},
                         1, 1, arch, draws);
}

UnitVectors pe_array_vectors(const models::Arch& arch, Draws& draws) {
  const UnitWidths bits(arch);
  return product_vectors(
      {.module = "fx_pe_array",
       .parameters = {{"ROWS", arch.rows}, {"COLS", arch.cols}},
       .inputs = {{"inputs_i", bits.input, arch.rows}, {"weights_i", bits.weight, arch.cols}, {"last_i"}},
       .outputs = {{"results_o", bits.accumulator, arch.cols}}},
      arch.rows, arch.cols, arch, draws);
}

}  // namespace fxsim::rtl
