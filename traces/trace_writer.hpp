/// Builds a trace: a JSON file, and beside it a safetensors payload with the data.
#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <span>

#include "fixed/format.hpp"
#include "support/json.hpp"
#include "traces/safetensors.hpp"

namespace fxsim::traces {

struct TensorSpec {
  std::string name;
  /// One sample, one step.
  Shape shape;
  fixed::Format format{};
  int frac = 0;
  bool hidden_state = false;
  /// Multiplies the real value: none, one number, or one for each channel.
  std::vector<double> scale{};
};

class TraceWriter {
 public:
  using Filler = std::function<void(std::size_t, std::span<fixed::Value>)>;

  TraceWriter(std::string name, std::size_t samples, std::size_t steps = 1);

  /// For a trace of one sample with no data: values, fillers and scales are passed over, and there is no
  /// payload.
  [[nodiscard]] static TraceWriter with_shapes_alone(std::string name);

  /// A tensor that an op will write.
  void add_result(const TensorSpec& tensor);
  void add_constant(const TensorSpec& tensor, std::span<const fixed::Value> values);
  /// `values` are [samples, steps, ...shape].
  void add_input(const TensorSpec& tensor, std::vector<fixed::Value> values);
  /// write() has `fill(sample, values)` give each sample's [steps, ...shape], so that only one is ever held.
  void add_input(const TensorSpec& tensor, Filler fill);
  /// The op as it stands in the file: {"op": ..., "name": ..., "inputs": [...], "output": ..., ...}.
  void add_op(OrderedJson op);
  void add_output(const std::string& name);
  /// A class for each sample.
  void set_labels(std::span<const fixed::Value> labels);
  /// A class below `classes`, or -1, for each position of the first output: a byte each, up to 128 classes.
  /// write() has `fill(sample, labels)` give one sample's at a time.
  void set_labels(std::size_t positions, int classes, Filler fill);

  /// Writes `path` and payload_path(path), or neither if the trace would not load.
  void write(const std::filesystem::path& path) const;
  /// NAME.payload.safetensors for NAME.json, which no weights file of the same stem is called.
  [[nodiscard]] static std::filesystem::path payload_path(const std::filesystem::path& path);

 private:
  void store(const std::string& key, Shape shape, fixed::Format format, std::span<const fixed::Value> values);
  /// `shape` is that of one sample.
  void store_samples(const std::string& key, Shape shape, fixed::Format format, Filler fill);
  [[nodiscard]] OrderedJson document(const std::string& payload) const;

  std::size_t samples_;
  std::size_t steps_;
  bool has_values_ = true;
  OrderedJson document_;
  SafetensorsWriter payload_;
};

}  // namespace fxsim::traces
