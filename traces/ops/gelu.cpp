#include "fixed/gelu.hpp"

#include "fixed/table.hpp"
#include "traces/op_definition.hpp"

namespace fxsim::traces {
namespace {

struct Gelu final : OpDefinition {
  void lower(Lowering& lowering) const override {
    const Tensor x = lowering.input(0);
    lowering.require_vector_input();
    lowering.over_rows(fixed::gelu_kernel(x.format, x.frac));
    writeback_.apply(lowering, lowering.op().kernel->range(), x.frac + fixed::kTableFrac);
  }
};

}  // namespace

OpKind gelu_op() {
  return {"gelu", {"x"}, 1, "x times the normal distribution function of x.", define<Gelu>};
}

}  // namespace fxsim::traces
