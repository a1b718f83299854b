/// One run's results, priced, as JSON, a terminal table or CSV.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "energy/costs.hpp"
#include "models/results.hpp"
#include "support/json.hpp"

namespace fxsim::explore {

/// How the run was made. Nothing else in a report depends on it.
struct Host {
  std::string engine;
  std::string simd;
  int threads = 1;
  double wall_seconds = 0;
};

class Report {
 public:
  /// Refers to `results`, whose outputs can be large: they must outlive the report. The rest is copied.
  Report(const models::Results& results, const energy::Costs& costs, const OrderedJson& resolved_arch,
         Host host);

  // Each of the three ends in a newline.
  [[nodiscard]] std::string json() const;
  /// It does not repeat warnings().
  [[nodiscard]] std::string table() const;
  /// One row a layer.
  [[nodiscard]] std::string csv() const;
  /// One sentence each, with no prefix and no newline.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  const models::Results* results_;
  energy::Costs costs_;
  std::shared_ptr<const OrderedJson> arch_;
  Host host_;
};

}  // namespace fxsim::explore
