#pragma once

#include <string>

#include "support/json.hpp"

namespace fxsim::explore {

/// A list of objects as RFC 4180 text, one row each. A column is named by its path, joined with dots, and is
/// empty in a row that lacks it. Text that a spreadsheet would run as a formula gets an apostrophe before it.
[[nodiscard]] std::string to_csv(const OrderedJson& rows);

}  // namespace fxsim::explore
