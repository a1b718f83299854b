#include "workloads/onnx/import.hpp"

#include <algorithm>
#include <numeric>

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/onnx/host.hpp"
#include "workloads/onnx/ops.hpp"
#include "workloads/onnx/patterns.hpp"
#include "workloads/ptq/simplify.hpp"

namespace fxsim::workloads::onnx {
namespace {

constexpr std::string_view kUnsupported = "it is not supported";

/// Null if there is none. Only quantizers are taken from other domains than ONNX's own.
const Ops::mapped_type* op_for(const Node& node) {
  static const Ops kQuantizers = quantizer_ops();
  static const Ops kAll = [] {
    Ops all = kQuantizers;
    for (const auto family : {layout_ops, constant_ops, elementwise_ops, product_ops, window_ops, row_ops})
      all.merge(family());
    return all;
  }();
  const Ops& ops = node.domain.empty() ? kAll : kQuantizers;
  const auto found = ops.find(node.type);
  return found == ops.end() ? nullptr : &found->second;
}

std::string type_of(const Node& node) {
  return node.domain.empty() ? node.type : node.domain + "." + node.type;
}

/// One line for each type and reason.
std::string listed(const std::vector<HostNode>& nodes) {
  constexpr std::size_t kMostNames = 3;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> names;
  for (const HostNode& node : nodes) names[{node.type, node.reason}].push_back(quote(node.name));
  std::string text;
  for (auto& [cause, all] : names) {
    if (all.size() > kMostNames) {
      all[kMostNames - 1] = fmt::format("and {} more", all.size() - kMostNames + 1);
      all.resize(kMostNames);
    }
    text += fmt::format("\n  {} at {}: {}", quote(cause.first), fmt::join(all, ", "), cause.second);
  }
  return text;
}

/// Outputs keep their names.
void number_namesakes(ptq::Graph& graph) {
  std::set<std::string> taken;
  for (const ptq::Id output : graph.outputs) taken.insert(graph.layers[output].name);
  for (ptq::Id id = 0; id < graph.layers.size(); ++id) {
    std::string& name = graph.layers[id].name;
    const std::string stem = name;
    for (int n = 2; !graph.is_output(id) && !taken.insert(name).second; ++n)
      name = fmt::format("{}.{}", stem, n);
  }
}

class Importer {
 public:
  Importer(Model model, const ImportOptions& options)
      : model_(std::move(model)),
        options_(options),
        result_{.graph = {model_.source}, .external_files = model_.external_files} {
    for (auto& [name, constant] : model_.constants) values_.emplace(name, std::move(constant));
    for (const Node& node : model_.nodes) {
      for (const std::string& input : node.inputs) ++reads_left_[input];
    }
    for (const std::string& output : model_.outputs) ++reads_left_[output];
  }

  Imported run() && {
    if (model_.inputs.empty() || model_.outputs.empty())
      fail("{}: the graph has no input, or no output", model_.source);
    for (const std::string& name : model_.inputs) at("input", name, [&] { add_input(name); });
    for (const Node& node : model_.nodes) add_node(node);
    report_refusals();
    for (const std::string& name : model_.outputs) at("output", name, [&] { add_output(name); });

    ptq::Graph& graph = result_.graph;
    simplify(graph);
    for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
      ptq::Layer& layer = graph.layers[graph.outputs[i]];
      if (layer.kind == ptq::Kind::input || std::ranges::count(graph.outputs, graph.outputs[i]) > 1) {
        fail("{}: output {}: it only repeats an input or another output", model_.source,
             quote(model_.outputs[i]));
      }
      layer.name = model_.outputs[i];
    }
    number_namesakes(graph);
    return std::move(result_);
  }

 private:
  void at(std::string_view kind, const std::string& name, auto step) {
    try {
      builder_.start_node(name);
      step();
    } catch (const Refusal& refusal) {
      fail("{}: {} {}: {}", model_.source, kind, quote(name), refusal.what());
    }
  }

  /// The first axis, unless the file names another as the batch. An open axis with another name may be a
  /// sequence's length.
  [[nodiscard]] std::optional<std::size_t> batch_axis_of(const Shape& shape,
                                                         const std::vector<std::string>& symbols) const {
    if (options_.batch_axis) return axis_in(*options_.batch_axis, shape.size());
    if (shape.size() == 1 && shape[0] != kOpenSize) return std::nullopt;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (lower_case(symbols[axis]).find("batch") != std::string::npos) return axis;
    }
    return 0;
  }

  void add_input(const std::string& name) {
    const auto declared = model_.shapes.find(name);
    if (declared == model_.shapes.end() || declared->second.sizes.empty())
      refuse("it is no tensor with a known number of axes");
    Shape shape = declared->second.sizes;
    const std::optional<std::size_t> batch_axis = batch_axis_of(shape, declared->second.symbols);

    Shape sample = shape;
    if (batch_axis) {
      sample.erase(sample.begin() + static_cast<std::int64_t>(*batch_axis));
      if (shape[*batch_axis] == kOpenSize) shape[*batch_axis] = 1;
      batch_ = {shape[*batch_axis], declared->second.symbols[*batch_axis]};
    }
    if (const Shape& given = options_.input_shape; !given.empty()) {
      if (!std::ranges::equal(sample, given, [](auto a, auto b) { return a == kOpenSize || a == b; })) {
        refuse("a sample is {} in the file, where -1 is open, but --input-shape is {}", to_text(sample),
               to_text(given));
      }
      sample = given;
      shape = given;
      if (batch_axis) shape.insert(shape.begin() + static_cast<std::int64_t>(*batch_axis), batch_.size);
    }
    if (std::ranges::count(sample, kOpenSize) != 0) {
      refuse(
          "a sample is {} in the file, where -1 is open; give all its sizes with --input-shape, or if that "
          "axis is the batch, --batch-axis",
          to_text(sample));
    }
    if (sample.empty()) sample = {1};
    if (batch_axis && batch_.size > 1)
      result_.notes.push_back(fmt::format("input {} is {} samples of {}; --batch-axis picks another axis",
                                          quote(name), batch_.size, to_text(sample)));
    checked_count(shape);
    ptq::Layer layer{
        .kind = ptq::Kind::input, .shape = sample, .order = std::vector<std::size_t>(element_count(sample))};
    std::iota(layer.order.begin(), layer.order.end(), 0);
    values_.insert_or_assign(name, Activation{builder_.add(std::move(layer)), View::of(shape, batch_axis)});
    result_.input_shapes.push_back(sample);
  }

  void add_node(const Node& node) {
    builder_.start_node(node.name);
    Call call{node, model_.opset, {}, builder_};
    bool inputs_known = true;
    for (const std::string& name : node.inputs) {
      const auto found = values_.find(name);
      call.inputs.push_back(found == values_.end() ? nullptr : &found->second);
      if (found != values_.end() || name.empty()) continue;
      if (!unknown_.contains(name))
        fail("{}: node {}: no earlier node gives its input {}", model_.source, quote(node.name), quote(name));
      inputs_known = false;
    }
    if (inputs_known && is_last_log_softmax(node)) {
      result_.notes.push_back(fmt::format(
          "output {} is the logits before its LogSoftmax, which changes no class", quote(node.outputs[0])));
      values_.insert_or_assign(node.outputs[0], Value(*call.inputs[0]));
      return;
    }
    const Ops::mapped_type* op = op_for(node);
    Values outputs;
    try {
      if (op == nullptr) refuse("{}", kUnsupported);
      if (inputs_known) outputs = (*op)(call);
      for (std::size_t i = outputs.size(); inputs_known && i < node.outputs.size(); ++i) {
        if (is_read(node.outputs[i])) refuse("its output {} is not supported", i);
      }
      for (std::size_t i = 0; i < std::min(outputs.size(), node.outputs.size()); ++i) {
        values_.insert_or_assign(node.outputs[i], std::move(outputs[i]));
      }
    } catch (const Refusal& refusal) {
      refused_.push_back({node.name, type_of(node), refusal.what()});
      mixes_samples_ |= refusal.mixes_samples();
      if (inputs_known && !stand_in(call)) shapeless_.push_back(refused_.back());
    }
    for (const std::string& name : node.outputs) {
      if (!values_.contains(name)) unknown_.insert(name);
    }
    // Weights are copied into layers, so they need not be held twice.
    for (const std::string& name : node.inputs) {
      if (--reads_left_[name] == 0) values_.erase(name);
    }
  }

  [[nodiscard]] bool is_last_log_softmax(const Node& node) const {
    return type_of(node) == "LogSoftmax" && node.inputs.size() == 1 && node.outputs.size() == 1 &&
           !node.inputs[0].empty() && std::ranges::count(model_.outputs, node.outputs[0]) == 1 &&
           reads_left_.at(node.outputs[0]) == 1;
  }

  [[nodiscard]] bool is_read(const std::string& name) const {
    return !name.empty() && reads_left_.contains(name);
  }

  bool stand_in(const Call& call) {
    try {
      for (std::size_t i = 0; i < call.node.outputs.size(); ++i) {
        if (!is_read(call.node.outputs[i])) continue;
        const std::optional<Activation> output = left_to_host(call, i, model_, batch_);
        if (!output) return false;
        values_.insert_or_assign(call.node.outputs[i], *output);
      }
      return true;
    } catch (const Refusal&) {
      return false;
    }
  }

  void report_refusals() {
    // Then every layer's size is probably wrong, and leaving these to the host would hide that.
    if (batch_.size > 1 && !options_.batch_axis && mixes_samples_) {
      fail(
          "{}: {} node(s) cannot be imported:{}\nThe first axis was taken as the batch. If it is a sequence, "
          "as with batch_first=False, give --batch-axis 1; if not, --batch-axis 0.",
          model_.source, refused_.size(), listed(refused_));
    }
    if (!options_.has_host && !refused_.empty()) {
      fail(
          "{}: {} node(s) cannot be imported:{}\nWith no --data, a trace of shapes alone leaves them to the "
          "host, if the file tells the shapes of their results.",
          model_.source, refused_.size(), listed(refused_));
    }
    if (!shapeless_.empty()) {
      fail(
          "{}: {} node(s) cannot be imported:{}\nThese cannot be left to the host either, since they give "
          "constants or the file does not tell the shapes of their results; onnx.shape_inference adds "
          "those:{}",
          model_.source, refused_.size(), listed(refused_), listed(shapeless_));
    }
    result_.left_to_host = std::move(refused_);
  }

  /// An image stays channels last. Anything else is in the model's own order.
  void add_output(const std::string& name) {
    const auto found = values_.find(name);
    if (found == values_.end() || !std::holds_alternative<Activation>(found->second))
      refuse("no node computes it from the input");
    Activation x = builder_.settled(std::get<Activation>(found->second));
    const Runs image = x.view.rank() == 4 ? x.view.runs(2) + x.view.axes[1] : Runs{};
    if (!image.empty() && image == as_stored(x.view.runs()) && image != x.view.runs(1)) {
      x = builder_.as_image(x);
      result_.notes.push_back(
          fmt::format("output {} is channels last: {}", quote(name), to_text(builder_.shape_of(x))));
    } else {
      x = builder_.in_model_order(x);
      Shape shape;
      for (const Runs& axis : x.view.axes) {
        const bool is_batch = crosses_samples(axis) || (batch_.size == 1 && &axis == x.view.axes.data());
        if (!is_batch || !as_stored(axis).empty()) shape.push_back(size_of(as_stored(axis)));
      }
      if (shape.empty()) shape = {1};
      // A row may stay [1, N]: a reshape would only add an op.
      const Shape stored = builder_.shape_of(x);
      if (shape.back() != stored.back() || shape.size() > 1) x = builder_.stored_as(x, x.view, shape);
    }
    result_.graph.outputs.push_back(x.source);
  }

  Model model_;
  const ImportOptions& options_;
  Imported result_;
  Builder builder_{result_.graph};
  Batch batch_;
  std::map<std::string, Value> values_;
  std::map<std::string, int> reads_left_;
  /// Results of nodes that were refused, and all that follows from them.
  std::set<std::string> unknown_;
  std::vector<HostNode> refused_;
  /// Whether one was refused because it mixes the samples of a batch.
  bool mixes_samples_ = false;
  std::vector<HostNode> shapeless_;
};

}  // namespace

Imported import_onnx(const std::filesystem::path& path, const ImportOptions& options) {
  Model model = read_model(path);
  fuse_layer_norms(model);
  drop_unused_nodes(model);
  return Importer(std::move(model), options).run();
}

}  // namespace fxsim::workloads::onnx
