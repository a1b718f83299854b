#include "fixed/layer_norm.hpp"

#include "support/text.hpp"
#include "traces/decimal.hpp"
#include "traces/op_definition.hpp"

namespace fxsim::traces {
namespace {

/// How far left the bias may have to move to meet the product.
constexpr int kMaxBiasShift = 40;

class LayerNorm final : public OpDefinition {
 public:
  Fields fields() override {
    return writeback_.with(
        {field::number("epsilon", epsilon_, 0, 1, "Added to the variance, in real units.")});
  }

  void lower(Lowering& lowering) const override {
    const Tensor x = lowering.input(0);
    const Tensor gain = lowering.input(1);
    lowering.require_vector_input();
    lowering.require_bits(gain, fixed::kMaxVectorBits);
    const std::size_t length = x.shape.back();
    const fixed::UnsignedWide epsilon = floor_of_product(epsilon_, length * length, 2 * x.frac,
                                                         fixed::UnsignedWide{1} << fixed::kMaxEpsilonBits);
    lowering.over_rows(fixed::layer_norm_kernel(length, std::max<fixed::Wide>(epsilon, 1), gain.format));
    lowering.use_parameter(fixed::kGain, 1);

    Op& op = lowering.op();
    const int frac = fixed::kNormalizedFrac + gain.frac;
    if (lowering.input_count() == 3) {
      const Tensor bias = lowering.input(2);
      if (bias.frac > frac || bias.frac < frac - kMaxBiasShift) {
        lowering.node().fail("{} has frac {}, but beside this gain it must have {} to {}", quote(bias.name),
                             bias.frac, frac - kMaxBiasShift, frac);
      }
      lowering.use_parameter(fixed::kBias, 2);
      op.writeback.bias_shift = frac - bias.frac;
    }
    writeback_.apply(lowering, op.kernel->range(), frac);
  }

 private:
  double epsilon_ = 1e-5;
};

}  // namespace

OpKind layer_norm_op() {
  return {
      "layer_norm",
      {"x", "gain", "bias"},
      2,
      "Normalizes x over its last axis, multiplies by the gain and adds the bias, each with its own `frac`.",
      define<LayerNorm>};
}

}  // namespace fxsim::traces
