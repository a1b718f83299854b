/// The file formats that users write, as `fxsim schema` describes them.
#pragma once

#include <string>
#include <vector>

namespace fxsim::explore {

[[nodiscard]] std::vector<std::string> format_names();

/// The format's JSON Schema, or Markdown tables of its keys.
[[nodiscard]] std::string describe_format(const std::string& name, bool as_markdown);

}  // namespace fxsim::explore
