#pragma once

#include <cstdint>
#include <optional>

#include "workloads/commands/request.hpp"

namespace fxsim::workloads {

struct ExportRequest : Request {
  std::filesystem::path weights;
  std::filesystem::path calibration;
  std::int64_t samples = 0;  ///< 0 takes them all.
  /// Nodes of a NIR file whose outputs the trace gives too.
  std::vector<std::string> probes{};
  /// A seed, for a spiking model of the zoo in place of `weights`.
  std::optional<std::uint32_t> random_weights{};
};

/// `fxquant export`: writes the trace of a trained model on the test split, then prints what it wrote.
void run_export(const ExportRequest& request);

}  // namespace fxsim::workloads
