#include "workloads/quantizer.hpp"

#include <algorithm>
#include <cmath>

#include "fixed/simd.hpp"

namespace fxsim::workloads {
namespace {

/// Levels are kept within this width, so that fitting one cannot overflow 32 bits.
constexpr int kLevelBits = 31;
/// Smaller parameters than 2^-kMaxLeadingZeros, and those that are all zero, get no finer scale.
constexpr int kMaxLeadingZeros = 8;
/// How much finer than its gain layer_norm lets an offset be.
constexpr int kMaxOffsetExtraFrac = 16;

fixed::Value nearest_level(float scaled) {
  constexpr auto kLimit = static_cast<float>(1 << (kLevelBits - 1));
  // In this order, min and max turn a NaN into a number.
  return static_cast<fixed::Value>(std::nearbyint(std::max(-kLimit, std::min(kLimit, scaled))));
}

float largest_magnitude(std::span<const float> values) {
  float largest = 0;
  for (const float value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

FixedPoint finest_format(std::span<const float> values, int bits) {
  int exponent = 0;  // Every magnitude is below 2^exponent.
  std::frexp(std::max(largest_magnitude(values), std::ldexp(0.5F, -kMaxLeadingZeros)), &exponent);
  return {bits, bits - 1 - exponent};
}

void choose_linear_formats(const Model& model, const Op& op, Formats& formats) {
  const std::vector<float>& bias = model.weights.at(op.inputs[2]);
  const int input_frac = formats.at(op.inputs[0]).frac;
  FixedPoint& weight = formats.at(op.inputs[1]);
  // At wide formats, the bias would outgrow its 32 bits before the weights ran out of theirs.
  weight.frac = std::min(weight.frac, finest_format(bias, kLevelBits).frac - input_frac);
  const int frac = input_frac + weight.frac;
  const auto [least, greatest] = std::ranges::minmax(to_levels(bias, {fixed::kMaxTensorBits, frac}));
  formats[op.inputs[2]] = {std::max(2, fixed::Range{least, greatest}.signed_bits()), frac};
}

}  // namespace

float FixedPoint::step() const { return std::ldexp(1.0F, -frac); }

float FixedPoint::limit() const { return std::ldexp(1.0F, bits - 1 - frac); }

Formats choose_formats(const Model& model) {
  const Numerics& numerics = model.numerics;
  const int frac = numerics.bits - numerics.int_bits;
  Formats formats = {{model.network.input().name, {numerics.bits, frac}}};
  for (const Parameter& parameter : model.network.parameters()) {
    const int bits = parameter.kind == ParameterKind::weight ? numerics.weight_bits.value_or(numerics.bits)
                                                             : numerics.bits;
    formats[parameter.name] = finest_format(model.weights.at(parameter.name), bits);
  }
  for (const Op& op : model.network.ops()) {
    formats[op.name] = {numerics.bits + op.guard_bits,
                        frac - (op.attention_scores ? numerics.score_headroom : 0)};
    if (op.has_weights()) choose_linear_formats(model, op, formats);
    if (op.kind == OpKind::layer_norm) {
      int& offset_frac = formats.at(op.inputs[2]).frac;
      offset_frac = std::min(offset_frac, formats.at(op.inputs[1]).frac + kMaxOffsetExtraFrac);
    }
  }
  return formats;
}

std::vector<fixed::Value> to_levels(std::span<const float> values, FixedPoint format) {
  std::vector<fixed::Value> levels(values.size());
  const float scale = 1 / format.step();
  const auto min = static_cast<fixed::Value>(format.integer().min());
  fixed::vectorized([=, out = levels.data()] {
    for (std::size_t i = 0; i < values.size(); ++i) {
      out[i] = fixed::fit(nearest_level(values[i] * scale), min, ~min, fixed::Overflow::saturate);
    }
  });
  return levels;
}

WritebackSummary fake_quantize(std::span<const float> values, FixedPoint format, fixed::Overflow overflow,
                               std::span<float> out) {
  const float step = format.step();
  const float scale = 1 / step;
  const auto min = static_cast<fixed::Value>(format.integer().min());
  return fixed::vectorized([=] {
    std::int64_t overflows = 0;
    fixed::Value peak = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const fixed::Value level = nearest_level(values[i] * scale);
      const fixed::Value kept = fixed::fit(level, min, ~min, overflow);
      overflows += kept != level ? 1 : 0;
      peak = std::max(peak, std::abs(level));
      out[i] = static_cast<float>(kept) * step;
    }
    return WritebackSummary{overflows, static_cast<float>(peak) * step};
  });
}

}  // namespace fxsim::workloads
