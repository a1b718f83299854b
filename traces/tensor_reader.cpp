#include "traces/tensor_reader.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "support/text.hpp"

namespace fxsim::traces {
namespace {

/// The products of a shape's leading axes. The last is its count.
std::set<fixed::Wide> boundaries(const Shape& shape) {
  std::set<fixed::Wide> products{1};
  fixed::Wide product = 1;
  for (const std::size_t size : shape) products.insert(product *= size);
  return products;
}

/// Whether one shape only merges axes of the other, so that both mean the same order of elements. A matrix
/// saved transposed has the right count, but fails this.
bool same_order(const Shape& a, const Shape& b) {
  const auto in_a = boundaries(a);
  const auto in_b = boundaries(b);
  return *in_a.rbegin() == *in_b.rbegin() && *in_a.begin() == *in_b.begin() &&
         (std::includes(in_a.begin(), in_a.end(), in_b.begin(), in_b.end()) ||
          std::includes(in_b.begin(), in_b.end(), in_a.begin(), in_a.end()));
}

}  // namespace

Fields TensorKeys::fields() {
  return {
      field::deferred("shape", shape,
                      R"({"type": "array", "minItems": 1, "items": {"type": "integer", "minimum": 1}})",
                      "The sizes for one sample and one step, channels last.")
          .required(),
      field::integer("bits", tensor.format.bits, 1, fixed::kMaxTensorBits, "The width of each integer.")
          .required(),
      field::boolean("signed", tensor.format.is_signed, "Two's complement, or unsigned."),
      field::integer("frac", tensor.frac, -kMaxFrac, kMaxFrac, "A real value is the integer times 2^-frac."),
      field::deferred(
          "scale", scale,
          R"({"anyOf": [{"type": "number"}, {"type": "array", "items": {"type": "number"}}]})",
          "Multiplies the real value: one positive number, or one for each channel. It changes no bit."),
      field::boolean("hidden_state", tensor.hidden_state,
                     "Report its Lyapunov energy. The outputs and the h of `project` ops always are."),
      field::deferred(
          "data", data, kDataSchema,
          "For constants and inputs: a flat row-major list, or a `file` and `key` in safetensors.")};
}

void TensorKeys::read(const Node& node) {
  read_fields(node, fields());
  const std::vector<std::int64_t> sizes = shape->integers(1, kMaxElements);
  if (sizes.empty() || sizes.size() > kMaxRank)
    shape->fail("it has {} axes; use 1 to {}", sizes.size(), kMaxRank);
  tensor.shape.assign(sizes.begin(), sizes.end());
  tensor.count = 1;
  for (const std::size_t size : tensor.shape) {
    if (size > kMaxElements / tensor.count) shape->fail("it has more than {} elements", kMaxElements);
    tensor.count *= size;
  }
  if (!scale) return;
  for (const Node& one : scale->is_list() ? scale->items() : std::vector{*scale}) {
    tensor.scale.push_back(one.number(1e-30, 1e30));
  }
  if (tensor.hidden_state && tensor.scale.size() > 1) scale->fail("a hidden state can have only one scale");
  if (scale->is_list() && tensor.scale.size() != tensor.shape.back()) {
    scale->fail("it has {} numbers for {} channels", tensor.scale.size(), tensor.shape.back());
  }
}

auto DataReader::with_stored(const Node& node, const auto& use) {
  std::string file;
  std::string key;
  read_fields(node, {field::text("file", file, "").required(), field::text("key", key, "").required()});
  const std::filesystem::path relative = std::filesystem::path(file).lexically_normal();
  if (relative.empty() || relative.is_absolute() || *relative.begin() == "..") {
    node.fail("the file {} must be in the trace's folder or below it, and named from there", quote(file));
  }
  try {
    const SafetensorsFile& payload = files_.try_emplace(relative, folder_ / relative).first->second;
    return use(payload, payload.at(key));
  } catch (const InputError& error) {
    node.fail("{}", error.what());
  }
}

std::size_t DataReader::count(const Node& node) {
  if (node.is_list()) return node.json().size();
  return with_stored(node, [](const SafetensorsFile&, const StoredTensor& stored) { return stored.count; });
}

std::shared_ptr<const Data> DataReader::read(const Node& node, const Shape& shape, std::int64_t min,
                                             std::int64_t max) {
  if (node.is_list()) {
    const std::vector<std::int64_t> values = node.integers(min, max);
    if (const fixed::Wide count = *boundaries(shape).rbegin(); count != values.size()) {
      node.fail("it has {} values, but {} needs {}", values.size(), to_text(shape), count);
    }
    return listed_data(values);
  }
  return with_stored(node, [&](const SafetensorsFile& payload, const StoredTensor& stored) {
    if (!same_order(stored.shape, shape)) {
      fail("{}: it is {}, but {} is needed", stored.where, to_text(stored.shape), to_text(shape));
    }
    return stored_data(payload.mapping(), stored, min, max);
  });
}

}  // namespace fxsim::traces
