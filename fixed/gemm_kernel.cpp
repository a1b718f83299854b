#include "fixed/gemm_kernel.hpp"

#include <array>
#include <cstring>

#include "fixed/gemm.hpp"
#include "fixed/simd.hpp"

// Highway compiles this file once for each instruction set.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fixed/gemm_kernel.cpp"
#include <hwy/foreach_target.h>
// This one must follow it.
#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace fxsim::fixed::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kPanel = PackedWeights::kPanelCols;
constexpr hn::ScalableTag<std::int32_t> kSums;
constexpr hn::Repartition<std::int16_t, decltype(kSums)> kOperands;
constexpr std::size_t kLanes = hn::MaxLanes(kSums);

/// `Rows` rows by two vectors of columns, with all the sums in registers.
template <std::size_t Rows>
HWY_NOINLINE void multiply_tile(const PackedProduct& p, std::size_t row, std::size_t col) {
  const std::int16_t* x = p.x + row * p.x_stride;
  const std::int16_t* left = p.w + col / kPanel * p.panel_size;
  const std::int16_t* right = left + (kLanes == kPanel ? p.panel_size : 2 * kLanes);
  // On x86 each lane sums its own pair, so Highway's second sum stays zero.
  auto unused = hn::Zero(kSums);
  std::array<decltype(unused), 2 * Rows> sums;  // NOLINT(*-member-init)
  for (auto& sum : sums) sum = hn::Zero(kSums);
  for (std::size_t pair = 0; pair < p.pairs; ++pair) {
    const auto w0 = hn::LoadU(kOperands, left + pair * 2 * kPanel);
    const auto w1 = hn::LoadU(kOperands, right + pair * 2 * kPanel);
#pragma GCC unroll 6
    for (std::size_t r = 0; r < Rows; ++r) {
      std::int32_t both = 0;
      std::memcpy(&both, x + r * p.x_stride + 2 * pair, sizeof both);
      const auto operands = hn::BitCast(kOperands, hn::Set(kSums, both));
      sums[2 * r] = hn::ReorderWidenMulAccumulate(kSums, operands, w0, sums[2 * r], unused);
      sums[2 * r + 1] = hn::ReorderWidenMulAccumulate(kSums, operands, w1, sums[2 * r + 1], unused);
    }
  }
  std::int32_t* out = p.sums + row * p.sums_stride + col;
  const std::size_t stride = p.sums_stride;
#pragma GCC unroll 12
  for (std::size_t i = 0; i < sums.size(); ++i)
    hn::StoreU(sums[i], kSums, out + i / 2 * stride + i % 2 * kLanes);
}

void multiply(const PackedProduct& p) {
  constexpr std::array kTiles{multiply_tile<1>, multiply_tile<2>, multiply_tile<3>,
                              multiply_tile<4>, multiply_tile<5>, multiply_tile<kKernelRows>};
  for (std::size_t col = 0; col < p.cols; col += 2 * kLanes) {
    for (std::size_t row = 0; row < p.rows; row += kKernelRows) {
      kTiles[std::min(kKernelRows, p.rows - row) - 1](p, row, col);
    }
  }
}

}  // namespace fxsim::fixed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace fxsim::fixed {

void multiply_packed(const PackedProduct& product) {
#ifdef __x86_64__
  if (active_isa == Isa::avx2) return N_AVX2::multiply(product);
  if (active_isa == Isa::avx512) return N_AVX3::multiply(product);
#endif
  constexpr std::size_t kPanel = PackedWeights::kPanelCols;
  for (std::size_t col = 0; col < product.cols; col += kPanel) {
    for (std::size_t row = 0; row < product.rows; ++row) {
      const std::int16_t* x = product.x + row * product.x_stride;
      const std::int16_t* w = product.w + col / kPanel * product.panel_size;
      // Unsigned, since a padded column holds anything, and may wrap.
      std::array<std::uint32_t, kPanel> sums{};
      for (std::size_t pair = 0; pair < product.pairs; ++pair, x += 2, w += 2 * kPanel) {
        for (std::size_t c = 0; c < kPanel; ++c)
          sums[c] += static_cast<std::uint32_t>(x[0] * w[2 * c]) + x[1] * w[2 * c + 1];
      }
      std::copy(sums.begin(), sums.end(), product.sums + row * product.sums_stride + col);
    }
  }
}

}  // namespace fxsim::fixed
#endif
