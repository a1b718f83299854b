#include "fixed/add.hpp"

namespace fxsim::fixed {
namespace {

struct Add {
  static constexpr int kPasses = 1;
  Format a;
  int a_shift;
  Format b;
  int b_shift;

  static std::vector<Pass> passes() { return {{.reads_b = true, .adds = 1}}; }
  [[nodiscard]] Range range() const {
    return a.range() * (Wide{1} << a_shift) + b.range() * (Wide{1} << b_shift);
  }

  void feed(int /*pass*/, const RowSlice slice) const {
    for (std::size_t i = 0; i < slice.count; ++i) {
      slice.out[i] = (a.decode(slice.a[i]) << a_shift) + (b.decode(slice.b[i]) << b_shift);
    }
  }
  static void finish(int /*pass*/) {}
};

}  // namespace

std::unique_ptr<RowKernel> add_kernel(Format a, int a_shift, Format b, int b_shift) {
  return make_row_kernel(Add{a, a_shift, b, b_shift});
}

}  // namespace fxsim::fixed
