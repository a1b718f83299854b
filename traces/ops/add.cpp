#include "fixed/add.hpp"

#include "support/text.hpp"
#include "traces/op_definition.hpp"

namespace fxsim::traces {
namespace {

struct Add final : OpDefinition {
  void lower(Lowering& lowering) const override {
    const Tensor a = lowering.input(0);
    const Tensor b = lowering.input(1);
    if (b.shape.size() > a.shape.size() || !std::equal(b.shape.rbegin(), b.shape.rend(), a.shape.rbegin())) {
      lowering.node().fail("{} is {} but {} is {}; the second must have the first's shape, or its last axes",
                           quote(a.name), to_text(a.shape), quote(b.name), to_text(b.shape));
    }
    if (a.scale != b.scale) {
      lowering.node().fail("{} and {} have different scales; bring them to one in the ops before",
                           quote(a.name), quote(b.name));
    }
    if (std::abs(a.frac - b.frac) > fixed::kMaxAddAlignment) {
      lowering.node().fail("the inputs' fracs are {} and {}; they may differ by at most {}", a.frac, b.frac,
                           fixed::kMaxAddAlignment);
    }
    const int frac = std::max(a.frac, b.frac);
    lowering.over_rows(fixed::add_kernel(a.format, frac - a.frac, b.format, frac - b.frac));

    Op& op = lowering.op();
    op.b = {.tensor = lowering.input_id(1)};
    if (b.count > op.cols) {  // Each repeat of b is a group. A single row just has no stride.
      op.groups = a.count / b.count;
      op.rows = b.count / op.cols;
      op.a.group_stride = op.out.group_stride = b.count;
      op.b->row_stride = op.cols;
    }
    writeback_.apply(lowering, op.kernel->range(), frac);
  }
};

}  // namespace

OpKind add_op() {
  return {"add",
          {"a", "b"},
          2,
          "a + b, exact at the larger `frac`. b has a's shape, or its last axes and is repeated.",
          define<Add>};
}

}  // namespace fxsim::traces
