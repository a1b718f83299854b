#include "fixed/layer_norm.hpp"

#include "fixed/arithmetic.hpp"

namespace fxsim::fixed {
namespace {

constexpr int kRootBits = 20;

struct LayerNorm {
  static constexpr int kPasses = 2;
  std::int32_t length;
  Wide epsilon;
  Format gain;

  std::int64_t sum = 0;
  std::int64_t squares = 0;
  /// The row's 1 / deviation is reciprocal / 2^shift, in units of 2^-kNormalizedFrac.
  std::int64_t reciprocal = 0;
  std::int64_t shift = 0;

  /// One cycle for the variance, then the root and its reciprocal, each at two bits a cycle.
  static std::vector<Pass> passes() {
    return {{.latency = 1 + kRootBits, .adds = 2, .multiplies = 1}, {.adds = 1, .multiplies = 2}};
  }
  /// No value is more than sqrt(length) deviations from the mean.
  [[nodiscard]] Range range() const {
    const Wide most = Wide{square_root<std::uint64_t>(length) + 2} << kNormalizedFrac;
    return Range{-most, most} * gain.range();
  }

  void feed(int pass, const RowSlice slice) { pass == 0 ? measure(slice) : normalize(slice); }

  void measure(const RowSlice slice) {
    for (std::size_t i = 0; i < slice.count; ++i) {
      sum += slice.a[i];
      squares += std::int64_t{slice.a[i]} * slice.a[i];
    }
  }

  void normalize(const RowSlice slice) const {
    const std::int64_t slope = length * reciprocal;
    const std::int64_t offset = sum * reciprocal;
    const std::int64_t bits = shift;
    for (std::size_t i = 0; i < slice.count; ++i) {
      const auto normalized =
          static_cast<std::int32_t>(round_shift(slice.a[i] * slope - offset, bits, Rounding::nearest_up));
      slice.out[i] = std::int64_t{normalized} * slice.gain[i];
    }
  }

  void finish(int pass) {
    if (pass == 1) {
      sum = squares = 0;
      return;
    }
    const auto spread = static_cast<UnsignedWide>(Wide{length} * squares - Wide{sum} * sum + epsilon);
    const int root_bits = (bit_width(spread) + 1) / 2;
    const int excess = 2 * (root_bits - kRootBits);
    const auto root =
        square_root(static_cast<std::uint64_t>(excess > 0 ? spread >> excess : spread << -excess));
    reciprocal = static_cast<std::int64_t>((std::uint64_t{1} << (2 * kRootBits)) / root);
    shift = root_bits + kRootBits - kNormalizedFrac;
  }
};

}  // namespace

std::unique_ptr<RowKernel> layer_norm_kernel(std::size_t length, Wide epsilon, Format gain) {
  return make_row_kernel(LayerNorm{static_cast<std::int32_t>(length), epsilon, gain});
}

}  // namespace fxsim::fixed
