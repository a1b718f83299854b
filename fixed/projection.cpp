#include "fixed/projection.hpp"

#include <array>
#include <cstdlib>

#include "fixed/writeback.hpp"

namespace fxsim::fixed {
namespace {

/// The scale has this many more fractional bits than z has bits, so a scaled value is off by under 2^-8.
constexpr int kGuardBits = 8;
/// Values are ranked by this many of the bits that truncation drops.
constexpr int kRankBits = 4;
constexpr int kRanks = 1 << kRankBits;
/// The repair is content to leave 2^-6 of the bound unused.
constexpr int kSlackBits = 6;

/// Whether 64 bits hold a magnitude times the scale, and every sum of squares times 2^kSlackBits.
bool fits_64_bits(int bits, std::size_t count) {
  return 2 * bits + std::max(kGuardBits, bit_width(count) + kSlackBits) < 64;
}

template <class Sum>
Sum sum_of_squares(const Value* values, std::size_t count, Format format) {
  Sum sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto magnitude =
        static_cast<std::uint32_t>(format.is_signed && values[i] < 0 ? 0U - values[i] : values[i]);
    sum += std::uint64_t{magnitude} * magnitude;
  }
  return sum;
}

template <class Sum>
struct Projector {
  static constexpr int kPasses = 3;
  Projection rule;

  // From the first pass.
  Sum z_energy = 0;
  Sum h_energy = 0;
  Sum bound = 0;
  bool scales = false;
  Sum scale = 0;
  // From the second.
  Sum truncated_energy = 0;
  Sum greatest_step = 0;
  std::array<Sum, kRanks> rank_costs{};
  /// Values of a higher rank all step up; those of this rank do while `left` pays for it.
  int cut = 0;
  Sum left = 0;
  /// The steps at the cut may be too dear to use the bound up, so lower ranks may step too.
  bool peaked = false;

  [[nodiscard]] int scale_bits() const { return rule.z.bits + kGuardBits; }

  /// A restoring divider gives 2 * scale_bits bits, and the square root scale_bits, one a cycle. Then the
  /// ranks are tried one a cycle.
  [[nodiscard]] std::vector<Pass> passes() const {
    return {{.reads_b = true, .latency = 1 + 3 * scale_bits(), .adds = 2, .multiplies = 2},
            {.latency = 1 + kRanks, .adds = 2, .multiplies = 2},
            {.adds = 2, .multiplies = 1}};
  }
  /// A zero can step to +1, which a signed z of one bit does not hold.
  [[nodiscard]] Range range() const { return rule.z.range() + Range{0, 1}; }

  struct Scaled {
    Sum magnitude;
    int rank;
    /// What one step up adds to the energy; 0 if the step would leave the output's format.
    Sum step;
  };

  [[nodiscard]] Scaled scaled(std::int64_t z) const {
    const Sum ranked = (static_cast<Sum>(std::abs(z)) * scale) >> (scale_bits() - kRankBits);
    const Sum magnitude = ranked >> kRankBits;
    const auto edge = static_cast<Sum>(z < 0 ? -rule.out.min() : rule.out.max());
    return {magnitude, static_cast<int>(ranked % kRanks), magnitude == edge ? 0 : 2 * magnitude + 1};
  }

  void measure(const RowSlice slice) {
    z_energy += sum_of_squares<Sum>(slice.a, slice.count, rule.z);
    h_energy += sum_of_squares<Sum>(slice.b, slice.count, rule.h);
  }

  void find_scale() {
    bound = static_cast<Sum>(std::min<UnsignedWide>(h_energy, rule.cap));
    scales = z_energy > bound;
    if (!scales) return;
    UnsignedWide ratio = 0;
    Sum remainder = bound;
    for (int bit = 0; bit < 2 * scale_bits(); ++bit) {
      remainder *= 2;
      const bool goes = remainder >= z_energy;
      remainder -= goes ? z_energy : 0;
      ratio = 2 * ratio + (goes ? 1 : 0);
    }
    scale = static_cast<Sum>(square_root(ratio));
  }

  void tally(const RowSlice slice) {
    for (std::size_t i = 0; i < slice.count; ++i) {
      const Scaled value = scaled(rule.z.decode(slice.a[i]));
      truncated_energy += value.magnitude * value.magnitude;
      rank_costs[value.rank] += value.step;
      greatest_step = std::max(greatest_step, value.step);
    }
  }

  void find_cut() {
    left = bound - truncated_energy;
    for (cut = kRanks - 1; cut > 0 && rank_costs[cut] <= left; --cut) left -= rank_costs[cut];
    peaked = (greatest_step << kSlackBits) > bound;
  }

  void apply(const RowSlice slice) {
    for (std::size_t i = 0; i < slice.count; ++i) {
      const std::int64_t z = rule.z.decode(slice.a[i]);
      const Scaled value = scaled(z);
      bool steps = value.rank > cut;
      // Rank 0 holds the zeros and the values that lost nothing: only an unused bound moves them.
      const bool asks =
          (value.rank == cut && cut > 0) || ((peaked || cut == 0) && (left << kSlackBits) > bound);
      if (asks && !steps && value.step <= left) {
        left -= value.step;
        steps = true;
      }
      const auto magnitude = static_cast<std::int64_t>(value.magnitude + (steps && value.step != 0 ? 1 : 0));
      slice.out[i] = z < 0 ? -magnitude : magnitude;
    }
  }

  void feed(int pass, const RowSlice slice) {
    Projector state = *this;  // A copy that the stores to slice.out cannot alias.
    if (pass == 0) {
      state.measure(slice);
    } else if (scales) {
      pass == 1 ? state.tally(slice) : state.apply(slice);
    } else if (pass == 2) {
      for (std::size_t i = 0; i < slice.count; ++i) slice.out[i] = state.rule.z.decode(slice.a[i]);
    }
    *this = state;
  }

  void finish(int pass) {
    if (pass == 0) find_scale();
    if (pass == 1 && scales) find_cut();
    if (pass == 2) *this = {rule};
  }
};

}  // namespace

std::unique_ptr<RowKernel> projection_kernel(const Projection& rule, std::size_t count) {
  if (fits_64_bits(std::max(rule.z.bits, rule.h.bits), count)) {
    return make_row_kernel(Projector<std::uint64_t>{rule});
  }
  return make_row_kernel(Projector<UnsignedWide>{rule});
}

std::uint64_t project(const Projection& rule, Overflow overflow, std::span<const Value> z,
                      std::span<const Value> h, std::span<Value> out) {
  const auto kernel = projection_kernel(rule, z.size());
  std::vector<std::int64_t> wide(z.size());
  kernel->run({z.data(), h.data(), nullptr, wide.data(), z.size()}, 1, 0);
  Writeback fit{.format = rule.out, .overflow = overflow};
  fit.bound(kernel->range(), {}, {1, 1}, {});
  return write_back(fit, {}, Block<const std::int64_t>{wide.data(), 1, wide.size()}, out.data(), 0);
}

UnsignedWide energy(std::span<const Value> values, Format format) {
  if (!fits_64_bits(format.bits, values.size())) {
    return sum_of_squares<UnsignedWide>(values.data(), values.size(), format);
  }
  return vectorized([=] { return sum_of_squares<std::uint64_t>(values.data(), values.size(), format); });
}

}  // namespace fxsim::fixed
