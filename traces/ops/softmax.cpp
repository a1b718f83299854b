#include "fixed/softmax.hpp"

#include "traces/op_definition.hpp"

namespace fxsim::traces {
namespace {

struct Softmax final : OpDefinition {
  void lower(Lowering& lowering) const override {
    lowering.require_vector_input();
    lowering.over_rows(fixed::softmax_kernel(lowering.input(0).frac));
    writeback_.apply(lowering, lowering.op().kernel->range(), fixed::kSoftmaxFrac);
  }
};

}  // namespace

OpKind softmax_op() { return {"softmax", {"x"}, 1, "The softmax over x's last axis.", define<Softmax>}; }

}  // namespace fxsim::traces
