#define SC_INCLUDE_FX
#include "fixed/writeback.hpp"

#include <catch2/catch.hpp>
#include <numeric>

#include "bus/simulation.hpp"
#include "fixed/packing.hpp"
#include "tests/random.hpp"

namespace fxsim::fixed {
namespace {

constexpr std::array kRoundings{Rounding::nearest_even, Rounding::nearest_up, Rounding::floor,
                                Rounding::toward_zero};
constexpr std::array kOverflows{Overflow::wrap, Overflow::saturate};

struct Expected {
  std::int64_t value;
  bool overflowed;
};

/// What SystemC's fixed-point types make of (value + bias) * multiplier / 2^shift.
Expected by_systemc(const Writeback& rule, std::int64_t value, std::int64_t bias, Value multiplier,
                    int shift) {
  using namespace sc_dt;
  constexpr std::array kModes{SC_RND_CONV, SC_RND, SC_TRN, SC_TRN_ZERO};
  const sc_q_mode rounding = kModes.at(static_cast<std::size_t>(rule.rounding));
  const sc_o_mode overflow = rule.overflow == Overflow::wrap ? SC_WRAP : SC_SAT;
  const sc_fxval exact = ((sc_fxval(int64{value}) + sc_fxval(int64{bias})) * sc_fxval(multiplier)) >> shift;
  constexpr int kRoomForAll = 200;
  const sc_fix rounded(exact, kRoomForAll, kRoomForAll, rounding, SC_SAT);
  const int bits = rule.format.bits;
  const sc_fxval fitted = rule.format.is_signed ? sc_fxval(sc_fix(exact, bits, bits, rounding, overflow))
                                                : sc_fxval(sc_ufix(exact, bits, bits, rounding, overflow));
  return {fitted.to_int64(), fitted != rounded};
}

/// Checks every lane type that is wide enough, on every instruction set.
void require_same(Writeback rule, const ChannelValues& channels, const std::vector<std::int64_t>& values) {
  std::vector<std::int64_t> expected;
  std::uint64_t overflows = 0;
  for (std::size_t c = 0; c < values.size(); ++c) {
    const auto at = [&](Parameter p, Value otherwise) {
      return channels[p] != nullptr ? channels[p][c] : otherwise;
    };
    const Expected one = by_systemc(rule, values[c], rule.bias_format.decode(at(kBias, 0)),
                                    at(kMultiplier, rule.multiplier), at(kShift, rule.shift));
    expected.push_back(one.value);
    overflows += one.overflowed ? 1 : 0;
  }
  test::on_every_isa([&](std::string_view isa) {
    for (const int lane_bits : {rule.lane_bits, std::max(rule.lane_bits, 64), 128}) {
      Writeback widened = rule;
      widened.lane_bits = lane_bits;
      std::vector<Value> out(values.size());
      const auto changed = write_back(
          widened, channels, Block<const std::int64_t>{values.data(), 1, values.size()}, out.data(), 0);
      std::vector<std::int64_t> found(out.size());
      std::transform(out.begin(), out.end(), found.begin(), [&](Value v) { return rule.format.decode(v); });
      if (found == expected && changed == overflows) continue;
      CAPTURE(isa, lane_bits, rule.format.bits, rule.format.is_signed, rule.rounding, rule.overflow,
              rule.shift, values);
      REQUIRE(found == expected);
      REQUIRE(changed == overflows);
    }
  });
  SUCCEED();
}

TEST_CASE("the write-back equals sc_fixed for every 8-bit value in every small format and mode") {
  std::vector<std::int64_t> values(256);
  std::iota(values.begin(), values.end(), -128);
  const int bits = GENERATE(range(1, 8));
  const bool is_signed = GENERATE(true, false);
  for (const Rounding rounding : kRoundings) {
    for (const Overflow overflow : kOverflows) {
      for (int shift = -2; shift <= 9; ++shift) {
        Writeback rule{{bits, is_signed}, rounding, overflow, shift % 3 == 0 ? -3 : 1, shift};
        rule.bound({-128, 127}, {}, {rule.multiplier, rule.multiplier}, {shift, shift});
        require_same(rule, {}, values);
      }
    }
  }
}

TEST_CASE("the write-back equals sc_fixed at any width, with per-channel biases, multipliers and shifts") {
  test::Random random(1);
  for (int trial = 0; trial < 1500; ++trial) {
    const std::size_t channels = random.one_in(50) ? 300 : random.small(1, 20);
    const std::int64_t most = (std::int64_t{1} << random.small(1, 61)) - 1;
    const Format multiplier_format{random.small(2, 32)};
    const int least_shift = random.one_in(3) ? random.small(kMinShift, 0) : 0;
    const int most_shift = random.small(0, random.one_in(3) ? kMaxShift : 30);
    std::vector<std::int64_t> values(channels);
    std::vector<Value> shifts(channels);
    for (std::size_t c = 0; c < channels; ++c) {
      values[c] = random.pick({-most - 1, most, random.between(-most, most), random.between(-most, most)});
      shifts[c] = random.pick({least_shift, most_shift, random.small(least_shift, most_shift)});
    }
    Writeback rule{random.format(1, 32), kRoundings[trial % 4], kOverflows[trial / 4 % 2], 1, shifts[0],
                   random.format(1, 32)};
    const auto biases = random.values(channels, rule.bias_format);
    const auto multipliers = random.values(channels, multiplier_format);
    rule.bound({-most - 1, most}, rule.bias_format.range(), multiplier_format.range(),
               {least_shift, most_shift});
    const auto sometimes = [&](const std::vector<Value>& list) {
      return random.one_in(3) ? nullptr : list.data();
    };
    require_same(rule, {{nullptr, sometimes(biases), sometimes(multipliers), sometimes(shifts)}}, values);
  }
}

TEST_CASE("an accumulator keeps of each sum what an sc_fixed of its width keeps") {
  for (const Overflow overflow : kOverflows) {
    for (int bits = 1; bits <= 7; ++bits) {
      for (int sum = -300; sum <= 300; ++sum) {
        const sc_dt::sc_fix expected(sum, bits, bits, sc_dt::SC_TRN,
                                     overflow == Overflow::wrap ? sc_dt::SC_WRAP : sc_dt::SC_SAT);
        REQUIRE(Accumulator{bits, overflow}.keep(sum) == expected.to_int());
      }
    }
    constexpr std::int64_t kLargestSum = std::int64_t{1} << 56;
    CHECK(Accumulator{64, overflow}.keep(kLargestSum) == kLargestSum);
    CHECK(Accumulator{57, overflow}.keep(kLargestSum) ==
          (overflow == Overflow::wrap ? -kLargestSum : kLargestSum - 1));
  }
}

TEST_CASE("the square root is the greatest integer whose square fits") {
  test::Random random(2);
  for (std::uint64_t i = 0; i < 5000; ++i) {
    const std::uint64_t root = i < 100 ? i : random.between(1, INT64_MAX >> random.small(0, 62));
    const UnsignedWide square = UnsignedWide{root} * root;
    REQUIRE(static_cast<std::uint64_t>(square_root(square)) == root);
    REQUIRE(static_cast<std::uint64_t>(square_root(square + UnsignedWide{2} * root)) == root);
  }
}

TEST_CASE("packing puts each bit in its place and leaves the neighbours alone") {
  test::on_every_isa([](std::string_view /*isa*/) {
    test::Random random(3);
    for (int trial = 0; trial < 500; ++trial) {
      const Format format = random.one_in(4) ? random.format(8, 8) : random.format(1, 32);
      const auto values = random.values(random.small(1, 70), format);
      const std::size_t first = random.pick({0, 8, random.small(0, 20)});
      std::vector<std::uint8_t> bytes(300 + kUnpackSlack, 0xa5);
      std::vector<std::uint8_t> expected = bytes;
      for (std::size_t bit = 0; bit < values.size() * format.bits; ++bit) {
        std::uint8_t& byte = expected[(first + bit) / 8];
        byte &= ~(1 << (first + bit) % 8);
        byte |= (values[bit / format.bits] >> bit % format.bits & 1) << (first + bit) % 8;
      }
      pack(values, format.bits, bytes.data(), first);
      REQUIRE(bytes == expected);
      std::vector<Value> read(values.size());
      unpack(bytes.data(), first, format, read);
      REQUIRE(read == values);
    }
  });
}

}  // namespace
}  // namespace fxsim::fixed
