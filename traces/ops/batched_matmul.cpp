#include "support/text.hpp"
#include "traces/op_definition.hpp"

namespace fxsim::traces {
namespace {

struct Heads {
  Operand operand;
  std::size_t rows = 0;
  std::size_t cols = 0;
};

class BatchedMatmul final : public OpDefinition {
 public:
  Fields fields() override {
    return writeback_.with(
        {field::integer("heads", heads_, 1, INT32_MAX, "The number of products, H.").required(),
         field::boolean("transpose_b", transpose_b_, "Each matrix of b is [N, K], and not [K, N].")});
  }

  void lower(Lowering& lowering) const override {
    Op& op = lowering.op();
    const Heads a = split(lowering, lowering.input(0), lowering.input_id(0));
    Heads b = split(lowering, lowering.input(1), lowering.input_id(1));
    const Heads out = split(lowering, lowering.output(), op.out.tensor);
    if (transpose_b_) {
      std::swap(b.rows, b.cols);
      std::swap(b.operand.row_stride, b.operand.col_stride);
    }
    if (a.cols != b.rows || out.rows != a.rows || out.cols != b.cols) {
      lowering.node().fail("for each head, a [{}, {}] times b [{}, {}] does not give the output's [{}, {}]",
                           a.rows, a.cols, b.rows, b.cols, out.rows, out.cols);
    }
    op.groups = heads_;
    op.rows = a.rows;
    op.depth = a.cols;
    op.cols = b.cols;
    op.a = a.operand;
    op.b = b.operand;
    op.out = out.operand;
    writeback_.apply(lowering, lowering.product_range(), lowering.input(0).frac + lowering.input(1).frac);
  }

 private:
  [[nodiscard]] Heads split(const Lowering& lowering, const Tensor& tensor, TensorId id) const {
    const Shape& shape = tensor.shape;
    if (shape.size() == 3 && shape[0] == heads_)
      return {{id, shape[1] * shape[2], shape[2]}, shape[1], shape[2]};
    if (shape.size() == 2 && shape[1] % heads_ == 0) {
      return {{id, shape[1] / heads_, shape[1]}, shape[0], shape[1] / heads_};
    }
    lowering.node().fail("{0} is {1}, but with {2} heads it must be [{2}, rows, cols] or [rows, {2} x cols]",
                         quote(tensor.name), to_text(shape), heads_);
  }

  std::size_t heads_ = 1;
  bool transpose_b_ = false;
};

}  // namespace

OpKind batched_matmul_op() {
  return {
      "batched_matmul",
      {"a", "b"},
      2,
      "One product for each of H heads. Each tensor is [H, rows, cols], or [rows, H x cols] with the heads "
      "side by side, so attention needs no transposed copies.",
      define<BatchedMatmul>};
}

}  // namespace fxsim::traces
