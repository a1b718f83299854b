#pragma once

#include <string>

#include "explore/priced_run.hpp"

namespace fxsim::explore {

/// The results for a terminal. The summary comes last, where it stays on the screen.
[[nodiscard]] std::string table_report(const PricedRun& run);

}  // namespace fxsim::explore
