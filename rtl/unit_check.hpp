/// Checks one unit's RTL alone, behind its port list: results in order, but at any latency.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "models/arch.hpp"
#include "rtl/verilator.hpp"

namespace fxsim::rtl {

[[nodiscard]] std::vector<std::string> unit_names();

struct UnitResult {
  bool match = false;
  bool timed_out = false;
  std::uint64_t compared_values = 0;
  /// The first wrong result, with the inputs that led to it, or that the unit hung.
  std::string mismatch;
};

/// Runs directed and seeded random vectors, with random stalls, under Verilator. Throws an InputError for an
/// unknown unit, or if `sources` replaces modules but none of this unit's.
[[nodiscard]] UnitResult check_unit(const std::string& unit, const models::Arch& arch, const Sources& sources,
                                    std::uint64_t seed);

/// Writes the same vectors, testbench and RTL to `folder`, for any other simulator.
void export_unit(const std::string& unit, const models::Arch& arch, const Sources& sources,
                 std::uint64_t seed, const std::filesystem::path& folder);

}  // namespace fxsim::rtl
