/// The ops that change no value.
#include <numeric>

#include "support/text.hpp"
#include "traces/op_definition.hpp"

namespace fxsim::traces {
namespace {

std::size_t count_of(const Shape& shape, std::size_t first, std::size_t end) {
  return std::accumulate(shape.data() + first, shape.data() + end, std::size_t{1}, std::multiplies());
}

Field axis_field(std::size_t& axis) {
  return field::integer("axis", axis, 0, kMaxRank - 1, "Of one sample's shape, from 0.").required();
}

/// Fails unless the tensors differ in that axis alone.
void require_alike(const Lowering& lowering, const Tensor& part, const Tensor& whole, std::size_t axis) {
  if (axis >= whole.shape.size())
    lowering.node().fail("{} is {}, and has no axis {}", quote(whole.name), to_text(whole.shape), axis);
  Shape shape = whole.shape;
  if (part.shape.size() == shape.size()) shape[axis] = part.shape[axis];
  lowering.require_shape(part, shape);
}

/// Copies the input, a part of the output, to its place from `start` of an axis on.
Piece into(TensorId input, const Shape& part, TensorId output, const Shape& whole, std::size_t axis,
           std::size_t start) {
  const std::size_t inner = count_of(part, axis + 1, part.size());
  const std::size_t rows = count_of(part, 0, axis);
  const std::size_t cols = part[axis] * inner;
  return {1,
          rows,
          cols,
          {.tensor = input, .row_stride = cols},
          {.tensor = output, .row_stride = whole[axis] * inner, .first = start * inner}};
}

struct Reshape final : OpDefinition {
  Fields fields() override { return {}; }

  void lower(Lowering& lowering) const override {
    const Tensor x = lowering.input(0);
    const Tensor out = lowering.output();
    lowering.require_output_format(x);
    if (x.count != out.count) {
      lowering.node().fail("{} is {} but {} is {}; they must have as many elements", quote(x.name),
                           to_text(x.shape), quote(out.name), to_text(out.shape));
    }
    if (x.role == Role::constant)
      lowering.node().fail("{} is a constant, or is written later; give it the shape that is needed",
                           quote(x.name));
    Op& op = lowering.op();
    op.unit = Unit::none;
    op.pieces = {{.cols = x.count, .a = op.a, .out = op.out}};
  }
};

struct Slice final : OpDefinition {
  std::size_t axis = 0;
  std::size_t start = 0;

  Fields fields() override {
    return {axis_field(axis),
            field::integer("start", start, 0, kMaxElements, "The first index that is taken.")};
  }

  void lower(Lowering& lowering) const override {
    const Tensor x = lowering.input(0);
    const Tensor out = lowering.output();
    lowering.require_output_format(x);
    require_alike(lowering, out, x, axis);
    if (start + out.shape[axis] > x.shape[axis]) {
      lowering.node().fail("it takes {} from index {} on, but that axis of {} has {}", out.shape[axis], start,
                           quote(x.name), x.shape[axis]);
    }
    Op& op = lowering.op();
    Piece& piece = op.pieces.emplace_back(into(op.out.tensor, out.shape, op.a.tensor, x.shape, axis, start));
    std::swap(piece.a, piece.out);
    lowering.copy();
  }
};

struct Concat final : OpDefinition {
  std::size_t axis = 0;

  Fields fields() override { return {axis_field(axis)}; }

  void lower(Lowering& lowering) const override {
    const Tensor out = lowering.output();
    Op& op = lowering.op();
    std::size_t size = 0;
    for (std::size_t i = 0; i < lowering.input_count(); ++i) {
      const Tensor x = lowering.input(i);
      lowering.require_output_format(x);
      require_alike(lowering, x, out, axis);
      op.pieces.push_back(into(lowering.input_id(i), x.shape, op.out.tensor, out.shape, axis, size));
      size += x.shape[axis];
    }
    Shape shape = out.shape;
    shape[axis] = size;
    lowering.require_shape(out, shape);
    lowering.copy();
  }
};

struct Transpose final : OpDefinition {
  std::optional<Node> axes;

  Fields fields() override {
    return {field::deferred("axes", axes, R"({"type": "array", "items": {"type": "integer"}})",
                            "For each axis of the output, which of x's it is.")
                .required()};
  }

  void lower(Lowering& lowering) const override {
    const Tensor x = lowering.input(0);
    lowering.require_output_format(x);
    const std::vector<std::int64_t> order = axes->integers(0, static_cast<std::int64_t>(x.shape.size()) - 1);
    std::vector<std::int64_t> all(x.shape.size());
    std::iota(all.begin(), all.end(), 0);
    if (!std::is_permutation(order.begin(), order.end(), all.begin(), all.end()))
      axes->fail("it must name each of the {} axes of {} once", all.size(), quote(x.name));

    // The output's axes, each with its stride in x. Those that follow each other there too are one.
    struct Axis {
      std::size_t size = 1;
      std::size_t stride = 1;
    };
    std::vector<Axis> merged;
    Shape shape;
    for (const std::int64_t index : order) {
      const Axis axis{shape.emplace_back(x.shape[index]), count_of(x.shape, index + 1, x.shape.size())};
      if (!merged.empty() && merged.back().stride == axis.size * axis.stride) {
        merged.back() = {merged.back().size * axis.size, axis.stride};
      } else if (axis.size > 1) {
        merged.push_back(axis);
      }
    }
    lowering.require_shape(lowering.output(), shape);
    while (merged.size() < 3) merged.insert(merged.begin(), Axis{});
    const Axis groups = merged[0];
    const Axis rows = merged[1];
    const Axis cols = merged[2];
    if (merged.size() > 3 || (rows.stride != 1 && cols.stride != 1))
      axes->fail(
          "the DMA cannot do that in one pass; split it into transposes that each swap two runs of axes");
    Op& op = lowering.op();
    op.pieces = {{groups.size,
                  rows.size,
                  cols.size,
                  {op.a.tensor, groups.stride, rows.stride, cols.stride},
                  {op.out.tensor, rows.size * cols.size, cols.size}}};
    lowering.copy();
  }
};

struct Upsample final : OpDefinition {
  static constexpr std::size_t kMost = 16;
  std::size_t factor = 0;
  std::size_t border = 0;

  Fields fields() override {
    return {
        field::integer("factor", factor, 1, kMost, "The copies of each position, along each of the two axes.")
            .required(),
        field::integer("border", border, 0, kMost, "Further copies of the outermost rows and columns.")};
  }

  /// Along one axis: `count` indices from `from` on go to every `factor`th from `to` on.
  struct Run {
    std::size_t from;
    std::size_t count;
    std::size_t to;
  };
  [[nodiscard]] std::vector<Run> runs(std::size_t length) const {
    std::vector<Run> all;
    for (std::size_t i = 0; i < factor; ++i) all.push_back({0, length, border + i});
    for (std::size_t i = 0; i < border; ++i)
      all.insert(all.end(), {{0, 1, i}, {length - 1, 1, border + factor * length + i}});
    return all;
  }

  void lower(Lowering& lowering) const override {
    const Tensor x = lowering.input(0);
    lowering.require_output_format(x);
    if (x.shape.size() != 3)
      lowering.node().fail("{} is {}, but it must be [H, W, C]", quote(x.name), to_text(x.shape));
    const std::size_t channels = x.shape[2];
    const Shape shape{factor * x.shape[0] + 2 * border, factor * x.shape[1] + 2 * border, channels};
    lowering.require_shape(lowering.output(), shape);
    const std::size_t line = x.shape[1] * channels;
    const std::size_t out_line = shape[1] * channels;
    Op& op = lowering.op();
    for (const Run& down : runs(x.shape[0])) {
      for (const Run& across : runs(x.shape[1])) {
        op.pieces.push_back({down.count,
                             across.count,
                             channels,
                             {op.a.tensor, line, channels, 1, down.from * line + across.from * channels},
                             {op.out.tensor, factor * out_line, factor * channels, 1,
                              down.to * out_line + across.to * channels}});
      }
    }
    lowering.copy();
  }
};

struct Host final : OpDefinition {
  std::string what;

  Fields fields() override {
    return {field::text("what", what, "What the host does, for reports.").required()};
  }

  void lower(Lowering& lowering) const override {
    if (lowering.has_values())
      lowering.node().fail("nothing gives its values, so it can only be in a trace with shapes alone");
    Op& op = lowering.op();
    op.unit = Unit::none;
    op.host_op = what;
    for (std::size_t i = 0; i < lowering.input_count(); ++i)
      op.pieces.push_back({.a = {lowering.input_id(i)}});
  }
};

}  // namespace

OpKind reshape_op() {
  return {"reshape",
          {"x"},
          1,
          "x's elements, in their order, under another shape. It costs nothing.",
          define<Reshape>};
}

OpKind slice_op() {
  return {"slice", {"x"}, 1, "As much of one axis of x as the output has.", define<Slice>};
}

OpKind concat_op() {
  return {.name = "concat",
          .inputs = {"a", "b"},
          .required_inputs = 2,
          .help = "The inputs, one after another along an axis.",
          .define = define<Concat>,
          .takes_more = true};
}

OpKind transpose_op() {
  return {
      "transpose",
      {"x"},
      1,
      "x with its axes in another order. With neighbours that stay so taken as one, that may be [A, B] to "
      "[B, A], [G, A, B] to [G, B, A], or [A, B, C] to [B, A, C].",
      define<Transpose>};
}

OpKind upsample_op() {
  return {"upsample",
          {"x"},
          1,
          "x [H, W, C] with each position repeated. With a factor of 2 and a border of 1, two `sum_pool`s of "
          "size 2 and stride 1 then give 16 times the bilinear result.",
          define<Upsample>};
}

OpKind host_op() {
  return {.name = "host",
          .inputs = {"x"},
          .required_inputs = 1,
          .help =
              "In a trace with shapes alone: an op that is left to the host. Its inputs and output are in "
              "DRAM, and its own time and energy are not counted.",
          .define = define<Host>,
          .takes_more = true};
}

}  // namespace fxsim::traces
