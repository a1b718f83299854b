#include "fixed/gemm.hpp"

#include <numeric>

#include "fixed/gemm_kernel.hpp"
#include "fixed/simd.hpp"

namespace fxsim::fixed {
namespace {

constexpr std::size_t kPanel = PackedWeights::kPanelCols;
/// With larger products a 32-bit sum fills up so soon that it is faster to take x a byte at a time.
constexpr std::int64_t kLargestWholeProduct = std::int64_t{1} << 26;

/// How many pairs of products a 32-bit sum holds, with a bit to spare for Accumulator::keep.
std::size_t pairs_in_32_bits(std::int64_t x_magnitude, const PackedWeights& w) {
  return ((std::int64_t{1} << 30) - 1) / (2 * x_magnitude * w.packed_magnitude());
}

/// Turns exact sums into what a wrapping accumulator holds, which is their low bits. Returns how many differ.
template <class Sum>
std::uint64_t wrap_sums(Accumulator accumulator, Block<Sum> sums) {
  return vectorized([=] {
    std::uint64_t differ = 0;
    for (std::size_t row = 0; row < sums.rows; ++row) {
      Sum* exact = sums.data + row * sums.stride;
      unsigned in_row = 0;
      for (std::size_t c = 0; c < sums.channels; ++c) {
        const Sum kept = accumulator.keep(exact[c]);
        in_row += kept != exact[c] ? 1 : 0;
        exact[c] = kept;
      }
      differ += in_row;
    }
    return differ;
  });
}

/// A saturating accumulator depends on the order of its adds, so they are all done again, one by one. Each
/// Lane must hold twice the accumulator plus a product.
template <class Lane, class Sum>
std::uint64_t saturate_sums(int bits, Block<const Value> x, const PackedWeights& w, Block<Sum> sums) {
  return vectorized([=, panels = w.data(), panel_size = w.panel_size(), offset = w.offset()] {
    const Accumulator accumulator{bits, Overflow::saturate};
    std::uint64_t differ = 0;
    std::vector<Value> weights(x.channels * 2 * kPanel);
    for (std::size_t first = 0; first < sums.channels; first += 2 * kPanel) {
      for (std::size_t k = 0; k < x.channels; ++k) {
        for (std::size_t c = 0; c < 2 * kPanel; ++c) {
          const std::int16_t* panel = panels + (first + c) / kPanel * panel_size;
          weights[k * 2 * kPanel + c] = panel[k / 2 * 2 * kPanel + c % kPanel * 2 + k % 2] + offset;
        }
      }
      for (std::size_t row = 0; row < x.rows; ++row) {
        std::array<Lane, 2 * kPanel> held{};
        for (std::size_t k = 0; k < x.channels; ++k) {
          const Value operand = x.data[row * x.stride + k];
          const Value* weight = weights.data() + k * held.size();
          for (std::size_t c = 0; c < held.size(); ++c) {
            held[c] = accumulator.keep(held[c] + Lane{operand} * weight[c]);
          }
        }
        Sum* exact = sums.data + row * sums.stride + first;
        for (std::size_t c = 0; c < std::min(held.size(), sums.channels - first); ++c) {
          differ += held[c] != exact[c] ? 1 : 0;
          exact[c] = static_cast<Sum>(held[c]);
        }
      }
    }
    return differ;
  });
}

/// Replaces exact sums with what the accumulators hold. Returns how many differ.
template <class Sum>
std::uint64_t accumulate(const Product& product, Block<const Value> x, const PackedWeights& w,
                         Block<Sum> sums) {
  const int bits = product.accumulator.bits;
  if (bits >= product.exact_bits) return 0;
  if (product.accumulator.overflow == Overflow::wrap) return wrap_sums(product.accumulator, sums);
  const std::int64_t largest = product.x.magnitude() * (w.packed_magnitude() + w.offset());
  if (bits < 31 && largest <= (1 << 30)) return saturate_sums<std::int32_t>(bits, x, w, sums);
  return saturate_sums<std::int64_t>(bits, x, w, sums);
}

}  // namespace

void PackedWeights::reset(std::size_t depth, std::size_t cols, Format format) {
  format_ = format;
  cols_ = cols;
  nonzeros_.resize(depth);
  // Padding needs no clearing: a padded row meets a zero in x, and a padded column's sums are never read.
  data_.at_least(padded_cols() / kPanel * panel_size());
}

void PackedWeights::set_rows(std::size_t first, std::size_t rows, const Value* data, std::size_t row_stride,
                             std::size_t col_stride) {
  const std::size_t cols = cols_;
  if (col_stride != 1) {
    Value* gathered = gathered_.at_least(rows * cols);
    for (std::size_t c = 0; c < cols; ++c) {
      for (std::size_t r = 0; r < rows; ++r) gathered[r * cols + c] = data[r * row_stride + c * col_stride];
    }
    data = gathered;
    row_stride = cols;
  }
  vectorized([=, panels = data_.data(), counts = nonzeros_.data(), size = panel_size(), less = offset()] {
    for (std::size_t r = 0; r < rows; ++r) {
      unsigned count = 0;
      for (std::size_t c = 0; c < cols; ++c) count += data[r * row_stride + c] != 0 ? 1 : 0;
      counts[first + r] = count;
    }
    for (std::size_t col = 0; col < cols; col += kPanel) {
      for (std::size_t r = 0; r < rows; r += 2) {
        const Value* __restrict even = data + r * row_stride + col;
        const Value* __restrict odd = r + 1 < rows ? even + row_stride : even;
        std::int16_t* __restrict pairs = panels + col / kPanel * size + (first + r) * kPanel;
        const auto interleave = [=](std::size_t count) {
          for (std::size_t c = 0; c < count; ++c) {
            pairs[2 * c] = static_cast<std::int16_t>(even[c] - less);
            pairs[2 * c + 1] = static_cast<std::int16_t>(odd[c] - less);
          }
        };
        col + kPanel <= cols ? interleave(kPanel) : interleave(cols - col);
      }
    }
  });
}

std::size_t Gemm::block_rows(const PackedWeights& w) {
  constexpr std::size_t kScratchElements = std::size_t{1} << 18;
  constexpr std::size_t kMostRows = 96;
  const std::size_t rows = kScratchElements / (w.depth() + w.padded_cols());
  return std::clamp<std::size_t>(rows / kKernelRows * kKernelRows, 1, kMostRows);
}

/// Packs (x >> shift) & mask, and returns how many MACs of x * w have no zero operand.
std::uint64_t Gemm::pack(Block<const Value> x, const PackedWeights& w, int shift, Value mask) {
  const std::size_t padded = ceil_div(x.channels, 2) * 2;
  // A 32-bit count holds this many rows of weights.
  const std::size_t span = UINT32_MAX / w.cols();
  return vectorized([=, packed = packed_.at_least(x.rows * padded), nonzeros = w.nonzeros().data()] {
    std::uint64_t macs = 0;
    for (std::size_t row = 0; row < x.rows; ++row) {
      const Value* __restrict from = x.data + row * x.stride;
      std::int16_t* __restrict to = packed + row * padded;
      to[padded - 1] = 0;
      for (std::size_t first = 0; first < x.channels; first += span) {
        const std::size_t end = std::min(first + span, x.channels);
        std::uint32_t count = 0;
        for (std::size_t k = first; k < end; ++k) {
          to[k] = static_cast<std::int16_t>((from[k] >> shift) & mask);
          count += nonzeros[k] & (from[k] != 0 ? UINT32_MAX : 0);
        }
        macs += count;
      }
    }
    return macs;
  });
}

/// Adds the packed x times w, shifted left, to the wide sums, in pieces that 32-bit sums hold.
void Gemm::add_wide(std::size_t rows, const PackedWeights& w, std::int64_t x_magnitude, int shift) {
  const std::size_t pairs = ceil_div(w.depth(), 2);
  const std::size_t piece = pairs_in_32_bits(x_magnitude, w);
  for (std::size_t first = 0; first < pairs; first += piece) {
    multiply_packed({packed_.data() + 2 * first, 2 * pairs, w.data() + first * 2 * kPanel, w.panel_size(),
                     narrow_.data(), w.padded_cols(), rows, w.cols(), std::min(piece, pairs - first)});
    vectorized([=, narrow = narrow_.data(), wide = wide_.data(), count = rows * w.padded_cols()] {
      for (std::size_t i = 0; i < count; ++i) wide[i] += std::int64_t{narrow[i]} << shift;
    });
  }
}

ProductCounts Gemm::multiply(const Product& product, Block<const Value> x, const PackedWeights& w,
                             const ChannelValues& channels, Value* out, std::size_t out_stride) {
  ProductCounts counts;
  const std::size_t stride = w.padded_cols();
  const auto finish = [&]<class Sum>(Sum* sums) {
    counts.accumulator_overflows = accumulate(product, x, w, Block<Sum>{sums, x.rows, w.cols(), stride});
    counts.writeback_overflows = write_back(
        product.writeback, channels, Block<const Sum>{sums, x.rows, w.cols(), stride}, out, out_stride);
    return counts;
  };

  std::int32_t* narrow = narrow_.at_least(x.rows * stride);
  const std::int64_t magnitude = product.x.magnitude();
  const bool whole = product.x.max() <= INT16_MAX && magnitude * w.packed_magnitude() <= kLargestWholeProduct;
  constexpr Value kLowByte = 0xff;
  counts.nonzero_macs = pack(x, w, 0, whole ? -1 : kLowByte);
  const std::size_t pairs = ceil_div(w.depth(), 2);
  if (whole && w.offset() == 0 && pairs <= pairs_in_32_bits(magnitude, w)) {
    multiply_packed(
        {packed_.data(), 2 * pairs, w.data(), w.panel_size(), narrow, stride, x.rows, w.cols(), pairs});
    return finish(narrow);
  }

  std::int64_t* wide = wide_.at_least(x.rows * stride);
  for (std::size_t row = 0; row < x.rows; ++row) {
    const Value* values = x.data + row * x.stride;
    const std::int64_t owed =
        w.offset() == 0 ? 0 : std::accumulate(values, values + x.channels, std::int64_t{0});
    std::fill_n(wide + row * stride, stride, owed * w.offset());
  }
  add_wide(x.rows, w, whole ? magnitude : kLowByte, 0);
  if (!whole) {
    pack(x, w, 8, -1);
    add_wide(x.rows, w, kLowByte, 8);
  }
  return finish(wide);
}

}  // namespace fxsim::fixed
