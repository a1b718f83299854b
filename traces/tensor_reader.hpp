/// Reads a trace's tensors and their data.
#pragma once

#include <filesystem>
#include <map>

#include "support/fields.hpp"
#include "traces/trace.hpp"

namespace fxsim::traces {

inline constexpr const char* kDataSchema = R"({"anyOf": [
  {"type": "array", "items": {"type": "integer"}},
  {"type": "object", "additionalProperties": false, "required": ["file", "key"],
   "properties": {"file": {"type": "string"}, "key": {"type": "string"}}}]})";

/// A tensor's keys. Its data waits until its role is known.
struct TensorKeys {
  Tensor tensor;
  std::optional<Node> shape;
  std::optional<Node> scale;
  std::optional<Node> data;

  [[nodiscard]] Fields fields();
  void read(const Node& node);
};

/// Reads `data` values, and opens each payload file once.
class DataReader {
 public:
  explicit DataReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The values of a tensor of this shape, each from `min` to `max`.
  std::shared_ptr<const Data> read(const Node& node, const Shape& shape, std::int64_t min, std::int64_t max);
  /// How many values it gives.
  [[nodiscard]] std::size_t count(const Node& node);
  [[nodiscard]] std::vector<std::filesystem::path> paths() const {
    std::vector<std::filesystem::path> opened;
    for (const auto& file : files_) opened.push_back(folder_ / file.first);
    return opened;
  }

 private:
  /// Calls `use(payload, tensor)` on what a file and key name, and places its failures at `node`.
  auto with_stored(const Node& node, const auto& use);

  std::filesystem::path folder_;
  std::map<std::filesystem::path, SafetensorsFile> files_;
};

}  // namespace fxsim::traces
