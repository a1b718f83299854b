/// Reads the rows of a SCALE-Sim topology in its M,N,K form, as people and spreadsheets save it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fxsim::traces {

struct TopologyLayer {
  std::string name;
  std::size_t line = 0;
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;
};

/// The header is the first line with columns M, N and K, in any order and letter case; it sets the separator
/// (comma, semicolon, tab or bar), and lines above it are a title.
[[nodiscard]] std::vector<TopologyLayer> parse_topology(std::string_view text, const std::string& file);

}  // namespace fxsim::traces
