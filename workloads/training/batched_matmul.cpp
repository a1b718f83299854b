#include "workloads/training/batched_matmul.hpp"

#include <cblas.h>

namespace fxsim::workloads {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// A [samples, heads, rows, cols] view of either layout.
at::Tensor by_head(const at::Tensor& x, std::int64_t heads) {
  return x.dim() == 4 ? x : x.view({x.size(0), x.size(1), heads, -1}).transpose(1, 2);
}

/// How BLAS is to read the matrices of a view from by_head, transposed or not.
struct Matrices {
  explicit Matrices(const at::Tensor& x)
      : data(x.data_ptr<float>()),
        sample_stride(x.stride(0)),
        head_stride(x.stride(1)),
        transpose(x.stride(3) == 1 ? CblasNoTrans : CblasTrans),
        leading(static_cast<int>(x.stride(transpose == CblasNoTrans ? 2 : 3))) {}

  float* at(std::int64_t sample, std::int64_t head) const {
    return data + sample * sample_stride + head * head_stride;
  }

  float* data;
  std::int64_t sample_stride;
  std::int64_t head_stride;
  CBLAS_TRANSPOSE transpose;
  int leading;
};

/// product = a b, for views from by_head.
void multiply_into(const at::Tensor& product, const at::Tensor& a, const at::Tensor& b) {
  if (product.stride(3) != 1) return multiply_into(product.mT(), b.mT(), a.mT());
  const Matrices left(a);
  const Matrices right(b);
  const Matrices out(product);
  const auto rows = static_cast<int>(a.size(2));
  const auto depth = static_cast<int>(a.size(3));
  const auto cols = static_cast<int>(b.size(3));
  for (std::int64_t sample = 0; sample < a.size(0); ++sample) {
    for (std::int64_t head = 0; head < a.size(1); ++head) {
      cblas_sgemm(CblasRowMajor, left.transpose, right.transpose, rows, cols, depth, 1, left.at(sample, head),
                  left.leading, right.at(sample, head), right.leading, 0, out.at(sample, head), out.leading);
    }
  }
}

at::Tensor right_operand(const at::Tensor& b, std::int64_t heads, bool transpose_b) {
  return transpose_b ? by_head(b, heads).mT() : by_head(b, heads);
}

struct BatchedMatmul : torch::autograd::Function<BatchedMatmul> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& a, const at::Tensor& b,
                            const Op* op) {
    context->save_for_backward({a, b});
    context->saved_data["heads"] = op->heads;
    context->saved_data["transpose_b"] = op->transpose_b;
    at::Tensor product = at::empty(batch_shape(a.size(0), op->shape));
    multiply_into(by_head(product, op->heads), by_head(a, op->heads),
                  right_operand(b, op->heads, op->transpose_b));
    return product;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const std::int64_t heads = context->saved_data["heads"].toInt();
    const bool transpose_b = context->saved_data["transpose_b"].toBool();
    const at::Tensor gradient = by_head(gradients[0].contiguous(), heads);
    const at::Tensor for_a = at::empty_like(saved[0]);
    const at::Tensor for_b = at::empty_like(saved[1]);
    multiply_into(by_head(for_a, heads), gradient, right_operand(saved[1], heads, transpose_b).mT());
    multiply_into(right_operand(for_b, heads, transpose_b), by_head(saved[0], heads).mT(), gradient);
    return {for_a, for_b, {}};
  }
};

}  // namespace

at::Tensor batched_matmul(const at::Tensor& a, const at::Tensor& b, const Op& op) {
  return BatchedMatmul::apply(a.contiguous(), b.contiguous(), &op);
}

}  // namespace fxsim::workloads
