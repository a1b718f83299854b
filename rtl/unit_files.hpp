/// The files that check a unit in any simulator.
#pragma once

#include "rtl/unit_vectors.hpp"
#include "rtl/verilator.hpp"

namespace fxsim::rtl {

inline constexpr const char* kTestbench = "fx_testbench";

/// The testbench, the unit's instance, and the RTL under it. No vector changes them. Throws an InputError if
/// `sources` replaces modules, but none that the unit uses.
[[nodiscard]] Files design_files(const UnitPorts& ports, const Sources& sources);

/// stimulus.hex and expected.hex. The testbench draws its stalls from `stall_seed`, which is not zero.
[[nodiscard]] Files vector_files(const UnitVectors& vectors, std::uint32_t stall_seed);

/// How to run the files of `design` under Icarus, and what the .hex files hold.
[[nodiscard]] std::string readme(const UnitPorts& ports, const Files& design);

}  // namespace fxsim::rtl
