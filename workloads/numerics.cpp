#include "workloads/numerics.hpp"

namespace fxsim::workloads {

void Numerics::check() const {
  if (int_bits > bits)
    fail("--int-bits is {}, more than the {} of --bits, which include them", int_bits, bits);
}

Fields fields_of(Numerics& numerics) {
  return {
      field::integer("bits", numerics.bits, 4, fixed::kMaxOperandBits, "Width of every activation."),
      field::integer_or_auto("weight_bits", numerics.weight_bits, 2, fixed::kMaxOperandBits,
                             "Width of the weight matrices; auto follows --bits."),
      field::integer("int_bits", numerics.int_bits, 1, fixed::kMaxOperandBits,
                     "Integer bits of every activation, sign included."),
      field::integer("score_headroom", numerics.score_headroom, 0, 8,
                     "Fractional bits that attention scores trade for integer bits."),
      field::choice("overflow", numerics.overflow, {"wrap", "saturate"},
                    "What a write-back does with a value that does not fit."),
      field::choice("projection", numerics.projection, {"off", "after", "before"},
                    "Project each hidden state after its write-back (the paper) or before it."),
  };
}

}  // namespace fxsim::workloads
