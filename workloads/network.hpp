/// A network as plain data: its parameters, and its ops in order.
///
/// A model is described once, through the methods of Network. Training and evaluation interpret that
/// description (training/forward.hpp), and export lowers it to a trace, op for op (lowering.hpp).
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace fxsim::workloads {

/// The sizes of one sample, channels last.
using Shape = std::vector<std::int64_t>;

std::int64_t element_count(const Shape& shape);

/// Decides how a parameter is initialized and how it is quantized.
enum class ParameterKind { weight, bias, gain, offset, embedding };

struct Parameter {
  std::string name;
  ParameterKind kind;
  Shape shape;
  std::int64_t fan_in = 0;  ///< Of the linear layer or convolution that a weight or a bias belongs to.
};

/// The real values of each parameter, row-major, by name.
using Weights = std::map<std::string, std::vector<float>>;

enum class OpKind {
  linear,          ///< x, weight, bias
  conv,            ///< x, weight, bias
  batched_matmul,  ///< a, b
  sum_rows,        ///< x
  average_pool,    ///< x
  add,             ///< a, b
  layer_norm,      ///< x, gain, offset
  softmax,         ///< x
  gelu,            ///< x
  project,         ///< z, h
};

/// The window of a convolution or a pool.
struct SquareWindow {
  std::int64_t size = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;  ///< Zeros on every side.
};

/// One op, and the activation that it writes back. Both go by `name`.
struct Op {
  std::string name;
  OpKind kind;
  std::vector<std::string> inputs;  ///< Names of the network's input, earlier ops and parameters.
  Shape shape;
  int shift = 0;       ///< The result is divided by 2^shift before it is written back.
  int guard_bits = 0;  ///< Integer bits beyond those of the activation format.
  std::int64_t heads = 1;
  bool transpose_b = false;
  SquareWindow window{};
  bool relu = false;  ///< The write-back turns a negative result into 0, with no overflow.
  bool attention_scores = false;
  bool hidden_state = false;

  /// Whether its inputs are x, a weight and a bias.
  [[nodiscard]] bool has_weights() const { return kind == OpKind::linear || kind == OpKind::conv; }
};

/// Where a residual stream is projected, relative to its write-back.
enum class Projection { off, after, before };

/// What a model takes: images of a fixed size, cut into square patches, each in one of `classes` classes.
/// With patches of one pixel, it takes the image as it is.
struct ImageTask {
  std::int64_t height;
  std::int64_t width;
  std::int64_t channels;
  std::int64_t patch;
  std::int64_t classes;

  [[nodiscard]] Shape image_shape() const { return {height, width, channels}; }
  [[nodiscard]] Shape patches_shape() const {
    return {(height / patch) * (width / patch), patch * patch * channels};
  }
};

class Network {
 public:
  /// What a method returns to stand for its result in later calls.
  struct Value {
    std::string name;
    Shape shape;
  };

  static constexpr double kLayerNormEpsilon = 1e-5;

  Network(std::string name, const ImageTask& task);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const ImageTask& task() const { return task_; }
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  [[nodiscard]] const std::vector<Op>& ops() const { return ops_; }
  /// The last op, which holds the logits divided by 2^shift.
  [[nodiscard]] const Op& output() const { return ops_.back(); }
  [[nodiscard]] Value input() const;

  Value linear(const std::string& name, const Value& x, std::int64_t width, int shift = 0);
  /// x is [height, width, channels], and the weight [size, size, channels, `channels`].
  Value conv(const std::string& name, const Value& x, std::int64_t channels, const SquareWindow& window);
  /// Becomes part of the write-back of x, which must be the latest op, and a linear layer or a convolution.
  Value relu(const Value& x);
  /// Over windows that do not overlap.
  Value average_pool(const std::string& name, const Value& x, std::int64_t size);
  Value add(const std::string& name, const Value& a, const Value& b, int guard_bits = 0);
  /// Adds a learned constant of x's own shape.
  Value add_embedding(const std::string& name, const Value& x);
  Value layer_norm(const std::string& name, const Value& x);
  Value softmax(const std::string& name, const Value& x);
  Value gelu(const std::string& name, const Value& x);
  /// [heads, rows, rows], divided by the root of a head's width, which must be a power of 4.
  Value attention_scores(const std::string& name, const Value& query, const Value& key, std::int64_t heads);
  Value attention_context(const std::string& name, const Value& probabilities, const Value& value);
  /// The number of rows must be a power of 2.
  Value mean_of_rows(const std::string& name, const Value& x);

  /// Marks the first hidden state, whose energy calibrates Vmax.
  Value first_state(const Value& h);
  /// Ends a layer: h + update becomes the next hidden state, with no more energy than `previous` if
  /// projected. `previous` has h's shape: a layer that changes the shape gives its shortcut.
  Value next_state(const std::string& name, const Value& h, const Value& update, const Value& previous,
                   Projection projection);

 private:
  Value append(Op op);
  std::string declare(Parameter parameter);
  Value mark_hidden_state(const Value& h);

  std::string name_;
  ImageTask task_;
  std::vector<Parameter> parameters_;
  std::vector<Op> ops_;
};

}  // namespace fxsim::workloads
