/// A trace says what to compute, in integers. It knows no hardware.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fixed/neuron.hpp"
#include "fixed/pool.hpp"
#include "fixed/row_kernel.hpp"
#include "traces/data.hpp"

namespace fxsim::traces {

inline constexpr int kTraceVersion = 1;

inline constexpr std::size_t kMaxRank = 8;
inline constexpr std::int64_t kMaxSamples = 1'000'000'000;
inline constexpr std::int64_t kMaxSteps = 1'000'000;
inline constexpr int kMaxFrac = 64;
/// Elements of one tensor, for one sample and step: with shapes alone, and with values.
inline constexpr std::size_t kMaxElements = std::size_t{1} << 40;
inline constexpr std::size_t kMaxValueElements = std::size_t{1} << 28;
/// With values, the fast engine holds 32 columns of weights whole, which is 64 MiB at this inner size.
inline constexpr std::size_t kMaxValueDepth = std::size_t{1} << 20;
/// MACs of one op, for one sample and step.
inline constexpr std::size_t kMaxMacs = std::size_t{1} << 56;

/// An index into Trace::tensors.
using TensorId = std::size_t;

enum class Role { constant, input, result };

struct Tensor {
  std::string name;
  /// One sample, one step; channels last.
  Shape shape{};
  std::size_t count = 0;
  fixed::Format format{};
  int frac = 0;
  /// None, one, or one for each channel.
  std::vector<double> scale{};
  bool hidden_state = false;
  Role role = Role::constant;
  /// A constant's `count` values, or an input's for every sample and step. Null with shapes alone.
  std::shared_ptr<const Data> data{};

  /// As "y[2, 3]". The index counts on through samples and steps.
  [[nodiscard]] std::string element_name(std::size_t index) const {
    Shape coordinates = shape;
    for (auto axis = coordinates.rbegin(); axis != coordinates.rend(); ++axis)
      index /= std::exchange(*axis, index % *axis);
    return name + to_text(coordinates);
  }
  /// Where in `data` the values for `sample * steps + step` start.
  [[nodiscard]] std::size_t first_of(std::size_t instance) const {
    return role == Role::input ? instance * count : 0;
  }
};

/// A tensor seen as `groups` matrices. The strides are in elements, and one of the last two is 1.
struct Operand {
  TensorId tensor = 0;
  std::size_t group_stride = 0;
  std::size_t row_stride = 0;
  std::size_t col_stride = 1;
  /// Where the first matrix starts.
  std::size_t first = 0;
};

/// A part of a copy.
struct Piece {
  std::size_t groups = 1;
  std::size_t rows = 1;
  std::size_t cols = 1;
  Operand a{};
  Operand out{};
};

/// An op of no unit costs nothing: it gives its input another name, or is left to the host.
enum class Unit { array, vector, projection, pool, none };

/// An op, in the one form that the mapper and the engines know. For each group it gives `rows` x `cols`
/// values: as a [rows, depth] times b [depth, cols] on the array, from `kernel` over rows of a and b, or in
/// the pool unit from `depth` values of a each. They go through the write-back, and then through `neuron`.
struct Op {
  std::string name;
  std::string kind;
  /// Its file and place, for messages.
  std::string where;

  Unit unit = Unit::array;
  std::size_t groups = 1;
  std::size_t rows = 1;
  std::size_t cols = 1;
  std::size_t depth = 0;
  Operand a{};
  std::optional<Operand> b{};
  Operand out{};
  /// If set, a is an image, and its rows are this window's positions. A group takes `a.group_stride`
  /// channels.
  std::optional<fixed::Window> window{};
  /// If there are any, the op only copies, and these stand for its sizes and operands. A host op has one for
  /// each input.
  std::vector<Piece> pieces{};
  /// What the host does in its place, if it is left to the host.
  std::optional<std::string> host_op{};
  /// a is read as it was one step before.
  bool delays = false;
  /// It runs only at a sample's last step.
  bool last_step_only = false;
  /// Channels from one group to the next: `cols`, or 0 if the groups have the same ones.
  std::size_t channel_stride = 0;
  /// Tensors of channels() values.
  std::array<std::optional<TensorId>, fixed::kParameterCount> parameters{};
  fixed::Writeback writeback{};
  std::shared_ptr<const fixed::RowKernel> kernel{};
  fixed::Pool pool{};
  std::optional<fixed::Neuron> neuron{};
  /// In order: the steps, besides the first, before which the neurons' states become zero.
  std::vector<std::size_t> clear_steps{};

  /// A projection's bound on the energy V, and the same as a sum of squared integers.
  double v_max = 0;
  fixed::UnsignedWide energy_cap = 0;

  [[nodiscard]] std::size_t channels() const { return cols + (groups - 1) * channel_stride; }
  [[nodiscard]] bool renames() const { return unit == Unit::none && !host_op; }
  [[nodiscard]] bool runs_at(std::size_t step, std::size_t steps) const {
    return !last_step_only || step + 1 == steps;
  }
  [[nodiscard]] bool starts_from_zero(std::size_t step) const {
    return step == 0 || std::binary_search(clear_steps.begin(), clear_steps.end(), step);
  }
  /// What it reads of the step at hand.
  [[nodiscard]] std::vector<TensorId> reads() const {
    std::vector<TensorId> ids;
    if (!delays && pieces.empty()) ids.push_back(a.tensor);
    for (const Piece& piece : pieces) ids.push_back(piece.a.tensor);
    if (b) ids.push_back(b->tensor);
    for (const auto& id : parameters) {
      if (id) ids.push_back(*id);
    }
    return ids;
  }
};

struct Trace {
  std::string name;
  std::size_t samples = 1;
  std::size_t steps = 1;
  /// The file's tensors, then a constant for each per-channel list of its ops.
  std::vector<Tensor> tensors;
  std::vector<Op> ops;
  std::vector<TensorId> outputs;
  /// [samples, label_positions], or null.
  std::shared_ptr<const Data> labels;
  /// 1 for a class a sample. Otherwise the first output's positions, whose last axis is the classes.
  std::size_t label_positions = 1;
  bool has_values = true;
  /// The payloads that its data is mapped from.
  std::vector<std::filesystem::path> payloads;
};

}  // namespace fxsim::traces
