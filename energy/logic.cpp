#include "energy/logic.hpp"

#include <algorithm>

namespace fxsim::energy {
namespace {

// The sizes below are our assumptions where the arch does not fix them. docs/energy.md lists them.
constexpr double kWritebackMultiplierBits = 16;
constexpr double kVectorMultiplierBits = 24;
constexpr double kVectorAdderBits = 32;
constexpr double kVectorTableBits = 256 * 24;
constexpr double kProjectionGuardBits = 8;
constexpr double kProjectionTallies = 16;
constexpr double kWideBits = 64;
constexpr double kMm2PerUm2 = 1e-6;

/// What some logic is made of. An event's circuit is the part of a unit that it switches.
struct Circuit {
  double adder_bits = 0;
  double multiplier_bit_pairs = 0;
  double register_bits = 0;
  double table_bits = 0;
};

Circuit operator+(const Circuit& a, const Circuit& b) {
  return {a.adder_bits + b.adder_bits, a.multiplier_bit_pairs + b.multiplier_bit_pairs,
          a.register_bits + b.register_bits, a.table_bits + b.table_bits};
}

Circuit operator*(double count, const Circuit& a) {
  return {count * a.adder_bits, count * a.multiplier_bit_pairs, count * a.register_bits,
          count * a.table_bits};
}

Circuit adder(double bits) { return {.adder_bits = bits}; }
Circuit multiplier(double a_bits, double b_bits) { return {.multiplier_bit_pairs = a_bits * b_bits}; }
Circuit reg(double bits) { return {.register_bits = bits}; }

/// The pieces that both energy and area are made from.
struct Pieces {
  Circuit input, weight, result, mac;
  Circuit writeback, writeback_multiplier;
  Circuit vector_adder, vector_multiplier;
  Circuit projection_adder, projection_multiplier;
};

Pieces pieces_of(const Hardware& hardware) {
  const double input = hardware.input_bits.value();
  const double weight = hardware.weight_bits.value();
  const double sum = hardware.accumulator_bits.value();
  const double state = hardware.projection_bits ? *hardware.projection_bits : input;
  const double wide = hardware.writeback_bits ? *hardware.writeback_bits : sum;
  return {
      .input = reg(input),
      .weight = reg(weight),
      .result = reg(sum),
      .mac = multiplier(input, weight) + (hardware.pipeline_stages - 1) * reg(input + weight) + adder(sum) +
             reg(sum),
      // One adder for the bias and one to round, each before a register.
      .writeback = 2 * (adder(wide) + reg(wide)),
      .writeback_multiplier = multiplier(wide, kWritebackMultiplierBits),
      .vector_adder = adder(kVectorAdderBits),
      .vector_multiplier = multiplier(kVectorMultiplierBits, kVectorMultiplierBits),
      .projection_adder = adder(2 * state + kProjectionGuardBits),
      .projection_multiplier = multiplier(state, state + kProjectionGuardBits),
  };
}

/// The registers that delay n lanes by 0, 1, ... n - 1 cycles.
double triangle(double lanes) { return lanes * (lanes - 1) / 2; }

}  // namespace

EventCosts event_costs(const Hardware& hardware, const Technology& technology) {
  const auto pj = [&technology](const Circuit& circuit) {
    return circuit.adder_bits * technology[kAddPj].value +
           circuit.multiplier_bit_pairs * technology[kMultiplyPj].value +
           circuit.register_bits * technology[kRegisterPj].value;
  };
  const Pieces pieces = pieces_of(hardware);
  return {.mac_pj = pj(pieces.mac),
          .input_move_pj = pj(pieces.input),
          .weight_move_pj = pj(pieces.weight),
          .result_move_pj = pj(pieces.result),
          .writeback_pj = pj(pieces.writeback),
          .writeback_multiply_pj = pj(pieces.writeback_multiplier),
          .vector_add_pj = pj(pieces.vector_adder),
          .vector_multiply_pj = pj(pieces.vector_multiplier),
          .projection_add_pj = pj(pieces.projection_adder),
          .projection_multiply_pj = pj(pieces.projection_multiplier)};
}

Parts logic_area(const Hardware& hardware, const Technology& technology) {
  const auto mm2 = [&technology](const Circuit& circuit) {
    return kMm2PerUm2 * (circuit.adder_bits * technology[kAddUm2].value +
                         circuit.multiplier_bit_pairs * technology[kMultiplyUm2].value +
                         circuit.register_bits * technology[kRegisterUm2].value +
                         circuit.table_bits * technology[kTableUm2].value);
  };
  const Pieces pieces = pieces_of(hardware);
  const double rows = hardware.rows;
  const double cols = hardware.cols;
  const int writeback_lanes = std::max({hardware.cols, hardware.vector_lanes, hardware.projection_lanes});
  const Circuit vector_lane =
      3 * (pieces.vector_multiplier + pieces.vector_adder) + Circuit{.table_bits = kVectorTableBits};
  const Circuit projection_lane = 2 * (pieces.projection_multiplier + pieces.projection_adder);
  // A bit-serial divider or root: a subtractor, and registers for the operand, the remainder and the result.
  const Circuit serial = adder(kWideBits) + 3 * reg(kWideBits);
  return {
      {"array", mm2(rows * cols * (pieces.input + pieces.weight + pieces.mac + pieces.result))},
      {"skew", mm2(triangle(rows) * pieces.input + triangle(cols) * (pieces.weight + pieces.result))},
      {"writeback", mm2(writeback_lanes * (pieces.writeback + pieces.writeback_multiplier))},
      {"vector", mm2(hardware.vector_lanes * vector_lane + serial)},
      {"projection",
       mm2(hardware.projection_lanes * projection_lane + kProjectionTallies * reg(kWideBits) + 2 * serial)},
  };
}

}  // namespace fxsim::energy
