#include "fixed/projection.hpp"
#include "support/text.hpp"
#include "traces/decimal.hpp"
#include "traces/op_definition.hpp"

namespace fxsim::traces {
namespace {

class Project final : public OpDefinition {
 public:
  Fields fields() override {
    return {field::number("v_max", v_max_, 0, 1e30, "The most that the mean squared real value may be.")
                .required(),
            writeback_.overflow()};
  }

  void lower(Lowering& lowering) const override {
    const Tensor z = lowering.input(0);
    const Tensor h = lowering.input(1);
    const Tensor out = lowering.output();
    lowering.require_shape(h, z.shape);
    for (const Tensor& tensor : {z, h, out}) {
      lowering.require_no_scale(tensor);
      if (tensor.frac != out.frac) {
        lowering.node().fail("{} has frac {} but the output has {}; they must be the same",
                             quote(tensor.name), tensor.frac, out.frac);
      }
    }
    if (z.format.is_signed && !out.format.is_signed) {
      lowering.node().fail(
          "{} is signed, so the output must be too: a negative value would wrap past the bound",
          quote(z.name));
    }
    if (z.count > fixed::kMaxProjectionCount) {
      lowering.node().fail("the state has {} values; the limit is {}", z.count, fixed::kMaxProjectionCount);
    }

    Op& op = lowering.op();
    op.v_max = v_max_;
    op.energy_cap = floor_of_product(v_max_, z.count, 2 * out.frac, ~fixed::UnsignedWide{0});
    lowering.over_rows(fixed::projection_kernel({z.format, h.format, out.format, op.energy_cap}, z.count));
    // The whole state is one row.
    op.unit = Unit::projection;
    op.rows = 1;
    op.cols = op.a.row_stride = op.out.row_stride = z.count;
    op.b = {.tensor = lowering.input_id(1), .row_stride = z.count};
    writeback_.apply(lowering, op.kernel->range(), out.frac);
  }

 private:
  double v_max_ = 0;
};

}  // namespace

OpKind project_op() {
  return {"project",
          {"z", "h"},
          2,
          "The Lyapunov projection: z, scaled down if its energy is above h's or above `v_max`.",
          define<Project>};
}

}  // namespace fxsim::traces
