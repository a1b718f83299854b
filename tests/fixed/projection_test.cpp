#include "fixed/projection.hpp"

#include <catch2/catch.hpp>
#include <cmath>

#include "tests/random.hpp"

namespace fxsim::fixed {
namespace {

using Values = std::vector<Value>;
constexpr UnsignedWide kNoCap = ~UnsignedWide{0};

UnsignedWide squares(const Values& values, Format format) {
  UnsignedWide sum = 0;
  for (const Value value : values) sum += Wide{format.decode(value)} * format.decode(value);
  return sum;
}

Values projected(const Projection& rule, const Values& z, const Values& h,
                 Overflow overflow = Overflow::wrap) {
  Values out(z.size());
  project(rule, overflow, z, h, out);
  return out;
}

/// States as networks have them: spread out, mostly silent, flat, or with a few large values.
Values state(test::Random& random, std::size_t count, Format format) {
  Values values = random.values(count, format);
  const int kind = random.small(0, 5);
  const int down = random.small(0, format.bits - 1);
  for (std::size_t i = 1; i < count; ++i) {
    const std::int64_t value = format.decode(values[i]);
    if (kind == 1 && !random.one_in(10)) values[i] = 0;
    if (kind == 2) values[i] = values[0];
    if (kind == 3 && !random.one_in(20)) values[i] = static_cast<Value>(value / (std::int64_t{1} << down));
    if (kind == 4) values[i] = 0;
    if (kind == 5) values[i] = static_cast<Value>(format.decode(values[0]) / (std::int64_t{1} << down));
  }
  return values;
}

TEST_CASE("a projection worked by hand") {
  // E = min(6400, 4096) and the scale is sqrt(4096 / 16704): 47.54, -23.77, 0, 35.65. Truncating leaves 133
  // of the bound; the two largest fractions step up for 47 and 71, and the third would cost 95.
  CHECK(projected({{8}, {8}, {8}, 4096}, {96, -48, 0, 72}, {40, 40, -40, 40}) == Values{47, -24, 0, 36});
}

TEST_CASE("a state within its bound is unchanged, also at the bound itself") {
  CHECK(projected({{8}, {8}, {8}, kNoCap}, {3, -4}, {0, 5}) == Values{3, -4});
  CHECK(projected({{8}, {8}, {8}, 25}, {3, -4}, {100, 5}) == Values{3, -4});
}

TEST_CASE("a bound of zero gives zeros") {
  CHECK(projected({{8}, {8}, {8}, kNoCap}, {-128, 127, 1}, {0, 0, 0}) == Values{0, 0, 0});
}

TEST_CASE("a wide state is scaled first and fitted last, and the repair never makes a value wrap") {
  // The scale is sqrt(2 * 31^2 + 61) / (63 * sqrt 2): both values become 31.49, and there is room for one
  // step.
  CHECK(projected({{7}, {7}, {6}, 1985}, {63, 63}, {63, 63}) == Values{31, 31});
  CHECK(projected({{7}, {7}, {6}, 1985}, {63, -63}, {63, 63}) == Values{31, -32});
  CHECK(projected({{7}, {7}, {6}, kNoCap}, {40, 0}, {63, 63}, Overflow::wrap) == Values{-24, 0});
  CHECK(projected({{7}, {7}, {6}, kNoCap}, {40, 0}, {63, 63}, Overflow::saturate) == Values{31, 0});
}

TEST_CASE("the bound holds exactly, and each value is within 1.01 of the ideally scaled one") {
  test::Random random(1);
  for (int trial = 0; trial < 4000; ++trial) {
    const Format format = random.format(1, 32);
    const Format h_format = random.format(1, format.bits);
    const std::size_t count = random.small(1, 200);
    const Values z = state(random, count, format);
    const Values h = state(random, count, h_format);
    const UnsignedWide cap = random.one_in(2) ? kNoCap : squares(h, h_format) >> random.small(0, 12);
    const UnsignedWide bound = std::min(cap, squares(h, h_format));
    const Values out = projected({format, h_format, format, cap}, z, h);
    CAPTURE(trial);
    REQUIRE((squares(out, format) <= bound));
    if (squares(z, format) <= bound) continue;
    const long double scale =
        std::sqrt(static_cast<long double>(bound) / static_cast<long double>(squares(z, format)));
    long double worst = 0;
    for (std::size_t i = 0; i < count; ++i) {
      worst = std::max(worst, std::abs(format.decode(out[i]) - scale * format.decode(z[i])));
    }
    REQUIRE(worst < 1.01);
  }
}

TEST_CASE("from 6 bits and 64 values on, a scaled state keeps 97% of its bound") {
  test::Random random(2);
  for (int trial = 0; trial < 20000; ++trial) {
    const Format format{random.pick({6, 6, 7, 8, random.small(6, 16)})};
    const std::size_t count = random.pick({64, 64, random.small(64, 300)});
    const Values z = state(random, count, format);
    const auto energy = static_cast<std::int64_t>(squares(z, format));
    if (energy < 2) continue;
    const std::int64_t bound =
        random.between(1, std::max<std::int64_t>((energy - 1) >> random.small(0, 8), 1));
    const auto kept = static_cast<std::int64_t>(
        squares(projected({format, format, format, UnsignedWide(bound)}, z, z), format));
    CAPTURE(trial, bound, kept, z);
    // The one exception: 64 values of magnitude 1 cannot use the last 2 of a bound of 66, which
    // leaves 96.97%.
    REQUIRE((100 * kept >= 97 * bound || (bound == 66 && kept == 64)));
  }
}

TEST_CASE("a 4-bit state stays alive through many layers") {
  test::Random random(3);
  const Format format{4};
  Values h = random.values(1024, {2});
  const auto first = static_cast<double>(squares(h, format));
  for (int layer = 0; layer < 12; ++layer)
    h = projected({format, format, format, kNoCap}, random.values(1024, format), h);
  CHECK(static_cast<double>(squares(h, format)) > 0.98 * first);
}

}  // namespace
}  // namespace fxsim::fixed
