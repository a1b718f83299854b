/// `fxsim cosim`, from its options to its report.
#pragma once

#include "models/job.hpp"

namespace fxsim::rtl {

/// With no trace file, the built-in directed vectors run.
struct CosimRequest : models::Job {
  std::vector<std::filesystem::path> rtl;
  /// The default is none for a trace, and a fifth for the directed vectors.
  std::optional<double> back_pressure;
  std::uint64_t stall_seed = 1;
  std::filesystem::path vcd = "fxsim-mismatch.vcd";
  /// Seconds that one cycle of the RTL may take before it counts as hung.
  std::uint64_t timeout_seconds = 20;
  /// If set, only this unit is checked, or with a folder, exported.
  std::string unit;
  std::filesystem::path export_folder;
  bool json = false;
};

/// Prints the report. Returns whether the RTL matched.
[[nodiscard]] bool cosim_command(const CosimRequest& request);

}  // namespace fxsim::rtl
