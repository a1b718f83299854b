#include "traces/reader.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "traces/confusion.hpp"
#include "traces/op_definition.hpp"
#include "traces/tensor_reader.hpp"

namespace fxsim::traces {
namespace {

constexpr const char* kNameSchema = R"({"type": "string"})";
constexpr const char* kNamesSchema = R"({"type": "array", "items": {"type": "string"}})";

struct TraceKeys {
  Trace trace;
  std::optional<Node> tensors;
  std::optional<Node> inputs;
  std::optional<Node> ops;
  std::optional<Node> outputs;
  std::optional<Node> labels;

  Fields fields() {
    return {field::version("fxsim_trace", kTraceVersion).required(),
            field::text("name", trace.name, "The name in reports. The default is the file's."),
            field::integer("samples", trace.samples, 1, kMaxSamples, "How many samples the inputs hold."),
            field::integer("steps", trace.steps, 1, kMaxSteps, "Time steps for each sample."),
            field::deferred("tensors", tensors, R"({"type": "object"})", "Every tensor, by name.").required(),
            field::deferred("inputs", inputs, kNamesSchema,
                            "The tensors whose data is [samples, steps, ...shape].")
                .required(),
            field::deferred("ops", ops, R"({"type": "array"})", "The ops, in the order that they run.")
                .required(),
            field::deferred("outputs", outputs, kNamesSchema,
                            "The results to keep. The first one gives the class.")
                .required(),
            field::deferred("labels", labels, kDataSchema,
                            "Each sample's class, or one for each position of the first output, with -1 to "
                            "ignore it. Given like a tensor's `data`.")};
  }
};

/// The keys that every op has.
struct OpKeys {
  std::string kind;
  std::string name;
  std::optional<Node> inputs;
  std::optional<Node> output;
  bool last_step_only = false;

  Fields with(const Fields& own) {
    Fields fields{
        field::text("op", kind, "The kind of op.").required(),
        field::text("name", name, "The layer's name in reports. The default is its output's."),
        field::deferred("inputs", inputs, kNamesSchema, "The tensors that it reads.").required(),
        field::deferred("output", output, kNameSchema, "The tensor that it writes.").required(),
        field::boolean("last_step_only", last_step_only,
                       "It runs only at a sample's last step, as must every op that reads its result. As an "
                       "output, that is zero before. Not for ops with states, `delay` or hidden states.")};
    fields.insert(fields.end(), own.begin(), own.end());
    return fields;
  }
};

const OpKind& kind_named(const Node& node) {
  std::vector<std::string> names;
  for (const OpKind& kind : op_kinds()) {
    if (kind.name == lower_case(node.text())) return kind;
    names.push_back(kind.name);
  }
  node.fail("unknown op {}; the ops are {}", quote(node.text()), fmt::join(names, ", "));
}

class TraceReader {
 public:
  TraceReader(const Node& root, const std::filesystem::path& path) : data_reader_(path.parent_path()) {
    if (!root.find("fxsim_trace")) root.fail("this is not a trace: it has no \"fxsim_trace\" key");
    trace_.name = path.stem().string();
    read_fields(root, keys_.fields());
    read_tensors();
    for (const Node& name : keys_.inputs->items()) set_role(name, Role::input);
    for (const Node& op : keys_.ops->items()) read_op(op);
    if (trace_.ops.empty()) keys_.ops->fail("a trace needs at least one op");
    check_delays();
    check_last_steps();
    read_outputs();
    read_data();
    if (keys_.labels) read_labels(*keys_.labels);
    trace_.payloads = data_reader_.paths();
  }

  Trace take() { return std::move(trace_); }

 private:
  void read_tensors() {
    names_ = keys_.tensors->keys();
    for (const std::string& name : names_) {
      TensorKeys keys;
      keys.tensor.name = name;
      keys.read(keys_.tensors->at(name));
      trace_.tensors.push_back(std::move(keys.tensor));
      data_.push_back(std::move(keys.data));
    }
    is_read_.resize(names_.size());
    trace_.has_values =
        std::any_of(data_.begin(), data_.end(), [](const auto& data) { return data.has_value(); });
  }

  [[nodiscard]] TensorId id_of(const Node& name) const {
    const auto found = std::lower_bound(names_.begin(), names_.end(), name.text());
    if (found == names_.end() || *found != name.text()) {
      name.fail("there is no tensor {}; {}", quote(name.text()), suggest(name.text(), names_));
    }
    return found - names_.begin();
  }

  TensorId set_role(const Node& name, Role role) {
    const TensorId id = id_of(name);
    Tensor& tensor = trace_.tensors[id];
    if (tensor.role != Role::constant) {
      name.fail("{} is already {}; a tensor is given its values once", quote(tensor.name),
                tensor.role == Role::input ? "an input" : "the output of an op");
    }
    if (role == Role::result && data_[id])
      name.fail("{} has data, so no op may write it", quote(tensor.name));
    if (is_read_[id])
      name.fail("{} is read before this op writes it; put the ops in order", quote(tensor.name));
    tensor.role = role;
    return id;
  }

  void read_op(Node node) {
    if (const auto name = node.find("name")) node = node.named(name->text());
    const OpKind& kind = kind_named(node.at("op"));
    const auto definition = kind.define();
    OpKeys keys;
    read_fields(node, keys.with(definition->fields()));

    std::vector<TensorId> inputs;
    for (const Node& name : keys.inputs->items()) {
      inputs.push_back(id_of(name));
      if (!kind.reads_last_step) is_read_[inputs.back()] = true;
    }
    if (inputs.size() < kind.required_inputs || inputs.size() > kind.most_inputs())
      keys.inputs->fail("it has {}, but {} takes {}", inputs.size(), kind.name, kind.inputs_text());
    Op op{.name = keys.name.empty() ? keys.output->text() : keys.name,
          .kind = kind.name,
          .where = node.where(),
          .delays = kind.reads_last_step,
          .last_step_only = keys.last_step_only};
    op.a.tensor = inputs.front();
    op.out.tensor = set_role(*keys.output, Role::result);
    Lowering lowering(node, trace_, std::move(inputs), op);
    definition->lower(lowering);
    if (op.unit == Unit::projection) {
      trace_.tensors[op.b->tensor].hidden_state = trace_.tensors[op.out.tensor].hidden_state = true;
    }
    trace_.ops.push_back(std::move(op));
  }

  void check_delays() const {
    for (const Op& op : trace_.ops) {
      const Tensor& x = trace_.tensors[op.a.tensor];
      if (op.delays && x.role == Role::constant) {
        fail("{}: {} is no input, and no op writes it, so it has no earlier step", op.where, quote(x.name));
      }
    }
  }

  void check_last_steps() const {
    std::vector<bool> only_last(trace_.tensors.size());
    for (const Op& op : trace_.ops) only_last[op.out.tensor] = op.last_step_only;
    for (const Op& op : trace_.ops) {
      std::vector<TensorId> ids = op.reads();
      ids.insert(ids.end(), {op.a.tensor, op.out.tensor});
      for (const TensorId id : ids) {
        const Tensor& tensor = trace_.tensors[id];
        if (op.last_step_only && (op.neuron || op.delays || tensor.hidden_state))
          fail("{}: it has states, a delay or a hidden state, so it cannot be \"last_step_only\"", op.where);
        if (only_last[id] && !op.last_step_only)
          fail("{}: {} is written only at the last step, so this op must be \"last_step_only\" too", op.where,
               quote(tensor.name));
      }
    }
  }

  void read_outputs() {
    std::vector<bool> listed(names_.size());
    for (const Node& name : keys_.outputs->items()) {
      const TensorId id = trace_.outputs.emplace_back(id_of(name));
      if (trace_.tensors[id].role != Role::result) name.fail("no op writes {}", quote(name.text()));
      if (listed[id]) name.fail("{} is listed twice", quote(name.text()));
      listed[id] = true;
    }
    if (trace_.outputs.empty()) keys_.outputs->fail("a trace needs at least one output");
  }

  void read_data() {
    for (TensorId id = 0; trace_.has_values && id < names_.size(); ++id) {
      Tensor& tensor = trace_.tensors[id];
      const Node node = keys_.tensors->at(tensor.name);
      if (tensor.count > kMaxValueElements) {
        node.fail("it has {} elements; with values, the limit is {}", tensor.count, kMaxValueElements);
      }
      if (data_[id]) {
        Shape shape = tensor.shape;
        if (tensor.role == Role::input) shape.insert(shape.begin(), {trace_.samples, trace_.steps});
        tensor.data = data_reader_.read(*data_[id], shape, tensor.format.min(), tensor.format.max());
      } else if (tensor.role == Role::input || (tensor.role == Role::constant && is_read_[id])) {
        node.fail("it has no data and no op writes it; give data to every input and constant, or to none");
      }
    }
  }

  void read_labels(const Node& labels) {
    const Tensor& output = trace_.tensors[trace_.outputs.front()];
    const std::size_t positions = output.count / output.shape.back();
    const std::size_t count = data_reader_.count(labels);
    if (positions == 1 || count == trace_.samples) {
      trace_.labels =
          data_reader_.read(labels, {trace_.samples}, 0, static_cast<std::int64_t>(output.count) - 1);
      return;
    }
    Shape maps(output.shape.begin(), output.shape.end() - 1);
    maps.insert(maps.begin(), trace_.samples);
    if (count != fixed::Wide{trace_.samples} * positions) {
      labels.fail("it has {} values; give {} for a class a sample, or {} for a class at each position of {}",
                  count, to_text(Shape{trace_.samples}), to_text(maps), quote(output.name));
    }
    trace_.labels =
        data_reader_.read(labels, maps, kIgnoredLabel, static_cast<std::int64_t>(output.shape.back()) - 1);
    trace_.label_positions = positions;
  }

  TraceKeys keys_;
  Trace& trace_ = keys_.trace;
  DataReader data_reader_;
  /// Sorted, and in the order of the trace's tensors.
  std::vector<std::string> names_;
  std::vector<std::optional<Node>> data_;
  std::vector<bool> is_read_;
};

}  // namespace

Trace read_trace(const std::filesystem::path& path) { return parse_trace(read_json(path), path); }

Trace parse_trace(const Json& document, const std::filesystem::path& path) {
  return TraceReader(Node(document, path.string()), path).take();
}

OrderedJson trace_schema() {
  OrderedJson schema = document_schema("fxsim trace", TraceKeys().fields());
  schema["properties"]["tensors"]["additionalProperties"] = schema_of(TensorKeys().fields());
  for (const OpKind& kind : op_kinds()) {
    OrderedJson op = schema_of(OpKeys().with(kind.define()->fields()));
    op["description"] = kind.help;
    op["properties"]["op"]["enum"] = {kind.name};
    op["properties"]["inputs"]["minItems"] = kind.required_inputs;
    op["properties"]["inputs"]["maxItems"] = kind.most_inputs();
    schema["properties"]["ops"]["items"]["oneOf"].push_back(std::move(op));
  }
  return schema;
}

std::string trace_reference() {
  WritebackKeys writeback;
  const Fields shared = writeback.with({});
  std::string text =
      fmt::format("### Top level\n\n{}\n### A tensor\n\n{}\n### Every op\n\n{}\n### Write-back\n\n{}",
                  reference_of(TraceKeys().fields()), reference_of(TensorKeys().fields()),
                  reference_of(OpKeys().with({})), reference_of(shared));
  for (const OpKind& kind : op_kinds()) {
    const auto definition = kind.define();
    Fields own;
    std::vector<std::string> taken;
    for (const Field& field : definition->fields()) {
      const auto same = [&](const Field& other) { return other.name == field.name; };
      std::any_of(shared.begin(), shared.end(), same) ? taken.push_back(field.name) : own.push_back(field);
    }
    text +=
        fmt::format("\n### `{}`\n\n{}\n\nInputs: {}.{}\n", kind.name, kind.help, kind.inputs_text(),
                    taken.empty() ? "" : fmt::format(" Write-back keys: `{}`.", fmt::join(taken, "`, `")));
    if (!own.empty()) text += "\n" + reference_of(own);
  }
  return text;
}

}  // namespace fxsim::traces
