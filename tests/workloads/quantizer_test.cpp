#include "workloads/quantizer.hpp"

#include <catch2/catch.hpp>

#include "tests/workloads/fixtures.hpp"

namespace fxsim::workloads {

TEST_CASE("a write-back rounds ties to even, then wraps or saturates, and counts what did not fit") {
  // 4 bits with 1 fractional: -4 to 3.5 in halves.
  const std::vector<float> values = {0.25F, 0.75F, -1.25F, 3.5F, 3.75F, 5, -4, -4.5F, 17};
  std::vector<float> kept(values.size());

  const WritebackSummary wrapped = fake_quantize(values, {4, 1}, fixed::Overflow::wrap, kept);
  CHECK(kept == std::vector<float>{0, 1, -1, 3.5F, -4, -3, -4, 3.5F, 1});
  CHECK(wrapped.overflows == 4);
  CHECK(wrapped.peak == 17);

  CHECK(fake_quantize(values, {4, 1}, fixed::Overflow::saturate, kept).overflows == 4);
  CHECK(kept == std::vector<float>{0, 1, -1, 3.5F, 3.5F, 3.5F, -4, -4, 3.5F});
  CHECK(to_levels(values, {4, 1}) == std::vector<fixed::Value>{0, 2, -2, 7, 7, 7, -8, -8, 7});
}

TEST_CASE("activations share a format, and each parameter gets the finest scale that holds it") {
  const auto bits_and_frac = [](const Model& model, const std::string& name) {
    const FixedPoint format = choose_formats(model).at(name);
    return std::pair(format.bits, format.frac);
  };

  SECTION("8-bit activations and 4-bit weights") {
    const Model model = test::uniform_model({.bits = 8, .weight_bits = 4, .score_headroom = 2}, 0.1F);
    CHECK(bits_and_frac(model, "patches") == std::pair(8, 5));
    CHECK(bits_and_frac(model, "logits") == std::pair(8, 5));
    CHECK(bits_and_frac(model, "layer0.state_sum") == std::pair(9, 5));
    CHECK(bits_and_frac(model, "layer0.scores") == std::pair(8, 3));
    CHECK(bits_and_frac(model, "embed.weight") == std::pair(4, 6));  // 0.1 * 64 = 6.4, of at most 7
    CHECK(bits_and_frac(model, "norm.gain") == std::pair(8, 10));    // 102 of 127
    CHECK(bits_and_frac(model, "embed.bias") == std::pair(9, 11));   // 205 of 255
  }
  SECTION("tiny 16-bit weights give up precision so that a large bias fits its 32 bits") {
    Model model = test::uniform_model({.bits = 16}, 0.01F);
    model.weights.at("embed.bias").assign(64, 3);
    CHECK(bits_and_frac(model, "embed.weight") == std::pair(16, 15));
    CHECK(bits_and_frac(model, "embed.bias") == std::pair(31, 28));
  }
}

}  // namespace fxsim::workloads
