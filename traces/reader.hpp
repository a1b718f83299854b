#pragma once

#include <filesystem>

#include "support/json.hpp"
#include "traces/trace.hpp"

namespace fxsim::traces {

/// Reads and checks a trace. Anything wrong is an InputError that names the file and the place.
[[nodiscard]] Trace read_trace(const std::filesystem::path& path);
/// The same for a document that is, or will be, at `path`.
[[nodiscard]] Trace parse_trace(const Json& document, const std::filesystem::path& path);

[[nodiscard]] OrderedJson trace_schema();
/// Markdown tables of every key and op.
[[nodiscard]] std::string trace_reference();

}  // namespace fxsim::traces
