#pragma once

#include "workloads/commands/export.hpp"
#include "workloads/commands/spiking_data.hpp"
#include "workloads/nir/conventions.hpp"
#include "workloads/ptq4snn/settings.hpp"

namespace fxsim::workloads {

/// The settings of a spiking export. Their Fields refer to them.
struct SpikingSettings {
  ptq4snn::Settings quantization{};
  nir::Conventions conventions{};
  SpikingData data{};

  /// Those of a NIR file.
  [[nodiscard]] Fields fields();
};

[[nodiscard]] bool is_nir_file(const std::string& model);

/// `fxquant export` for a NIR file or a spiking model of the zoo: quantizes it and writes its trace on the
/// test split. Returns what it assumed and what it wrote.
OrderedJson export_spiking(const ExportRequest& request);

}  // namespace fxsim::workloads
