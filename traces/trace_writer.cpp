#include "traces/trace_writer.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "support/text.hpp"
#include "traces/reader.hpp"

namespace fxsim::traces {
namespace {

/// Tensors are stored under their names after this prefix, so none can collide with the labels.
constexpr const char* kTensorPrefix = "tensors/";
constexpr const char* kLabelsKey = "labels";

OrderedJson reference_to(const std::string& key) { return {{"file", nullptr}, {"key", key}}; }

std::size_t element_bytes(fixed::Format format) { return std::bit_ceil(fixed::ceil_div(format.bits, 8)); }

std::string dtype_of(fixed::Format format) {
  return fmt::format("{}{}", format.is_signed ? 'I' : 'U', 8 * element_bytes(format));
}

/// The values, which start at element `first`, as the narrowest integer type that holds the format.
std::string encode(const std::string& key, fixed::Format format, std::size_t first,
                   std::span<const fixed::Value> values) {
  const std::size_t size = element_bytes(format);
  const auto outside = std::ranges::find_if(values, [format](fixed::Value value) {
    return format.decode(value) < format.min() || format.decode(value) > format.max();
  });
  if (outside != values.end()) {
    fail("{}: element {} is {}, outside {} to {}", key, first + (outside - values.begin()),
         format.decode(*outside), format.min(), format.max());
  }
  std::string bytes(values.size() * size, '\0');
  if (size == 1) {
    std::ranges::copy(values, bytes.data());
  } else {
    for (std::size_t i = 0; i < values.size(); ++i) std::memcpy(bytes.data() + i * size, &values[i], size);
  }
  return bytes;
}

}  // namespace

TraceWriter::TraceWriter(std::string name, std::size_t samples, std::size_t steps)
    : samples_(samples),
      steps_(steps),
      document_({{"fxsim_trace", kTraceVersion},
                 {"name", std::move(name)},
                 {"samples", samples},
                 {"steps", steps},
                 {"tensors", OrderedJson::object()},
                 {"inputs", OrderedJson::array()},
                 {"ops", OrderedJson::array()},
                 {"outputs", OrderedJson::array()}}) {}

TraceWriter TraceWriter::with_shapes_alone(std::string name) {
  TraceWriter writer(std::move(name), 1);
  writer.has_values_ = false;
  return writer;
}

void TraceWriter::add_result(const TensorSpec& tensor) {
  OrderedJson entry = {{"shape", tensor.shape}, {"bits", tensor.format.bits}, {"frac", tensor.frac}};
  if (!tensor.format.is_signed) entry["signed"] = false;
  if (!tensor.scale.empty() && has_values_) {
    const bool differ = std::ranges::adjacent_find(tensor.scale, std::not_equal_to()) != tensor.scale.end();
    entry["scale"] = differ ? OrderedJson(tensor.scale) : OrderedJson(tensor.scale.front());
  }
  if (tensor.hidden_state) entry["hidden_state"] = true;
  if (!document_["tensors"].emplace(tensor.name, std::move(entry)).second) {
    fail("two tensors are named {}", quote(tensor.name));
  }
}

void TraceWriter::add_constant(const TensorSpec& tensor, std::span<const fixed::Value> values) {
  add_result(tensor);
  if (!has_values_) return;
  store(kTensorPrefix + tensor.name, tensor.shape, tensor.format, values);
  document_["tensors"][tensor.name]["data"] = reference_to(kTensorPrefix + tensor.name);
}

void TraceWriter::add_input(const TensorSpec& tensor, std::vector<fixed::Value> values) {
  add_input(tensor, [all = std::move(values)](std::size_t sample, std::span<fixed::Value> one) {
    std::copy_n(all.data() + sample * one.size(), one.size(), one.data());
  });
}

void TraceWriter::add_input(const TensorSpec& tensor, Filler fill) {
  add_result(tensor);
  document_["inputs"].push_back(tensor.name);
  if (!has_values_) return;
  Shape shape = tensor.shape;
  shape.insert(shape.begin(), steps_);
  store_samples(kTensorPrefix + tensor.name, std::move(shape), tensor.format, std::move(fill));
  document_["tensors"][tensor.name]["data"] = reference_to(kTensorPrefix + tensor.name);
}

void TraceWriter::add_op(OrderedJson op) { document_["ops"].push_back(std::move(op)); }

void TraceWriter::add_output(const std::string& name) { document_["outputs"].push_back(name); }

void TraceWriter::set_labels(std::span<const fixed::Value> labels) {
  store(kLabelsKey, {samples_}, {fixed::kMaxTensorBits}, labels);
  document_["labels"] = reference_to(kLabelsKey);
}

void TraceWriter::set_labels(std::size_t positions, int classes, Filler fill) {
  const int bits = static_cast<int>(std::bit_width(static_cast<unsigned>(classes - 1))) + 1;
  store_samples(kLabelsKey, {positions}, {bits}, std::move(fill));
  document_["labels"] = reference_to(kLabelsKey);
}

void TraceWriter::store_samples(const std::string& key, Shape shape, fixed::Format format, Filler fill) {
  const std::size_t count = std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
  shape.insert(shape.begin(), samples_);
  payload_.add(key, dtype_of(format), std::move(shape), samples_ * count * element_bytes(format),
               [key, count, format, samples = samples_, filler = std::move(fill)](std::ostream& out) {
                 std::vector<fixed::Value> values(count);
                 for (std::size_t sample = 0; sample < samples && out; ++sample) {
                   filler(sample, values);
                   out << encode(key, format, sample * count, values);
                 }
               });
}

void TraceWriter::store(const std::string& key, Shape shape, fixed::Format format,
                        std::span<const fixed::Value> values) {
  payload_.add(key, dtype_of(format), std::move(shape), encode(key, format, 0, values));
}

OrderedJson TraceWriter::document(const std::string& payload) const {
  OrderedJson document = document_;
  for (OrderedJson& tensor : document["tensors"]) {
    if (tensor.contains("data")) tensor["data"]["file"] = payload;
  }
  if (document.contains("labels")) document["labels"]["file"] = payload;
  return document;
}

std::filesystem::path TraceWriter::payload_path(const std::filesystem::path& path) {
  // With any extension, "net.w8" and "net.w6" would share a payload.
  if (path.extension() != ".json") fail("{}: a trace's name must end in .json", path.string());
  return std::filesystem::path(path).replace_extension(".payload.safetensors");
}

void TraceWriter::write(const std::filesystem::path& path) const {
  if (!has_values_) {
    std::ignore = parse_trace(Json(document_), path);
    return write_file(path, fxsim::to_text(document_));
  }
  StagedFile json(path);
  StagedFile payload(payload_path(path));
  payload_.write(payload.stream());
  payload.flush();
  std::ignore = parse_trace(Json(document(payload.path().filename().string())), path);
  json.stream() << fxsim::to_text(document(payload_path(path).filename().string()));
  json.flush();
  payload.commit();
  json.commit();
}

}  // namespace fxsim::traces
