#pragma once

#include <string>
#include <string_view>

namespace fxsim::energy {

/// A physical coefficient, and where it comes from.
struct Figure {
  double value = 0;
  std::string source;
};

/// A figure's key, in users' files and in reports, and its meaning. The key carries the unit.
struct FigureInfo {
  std::string_view name;
  std::string_view help;
};

/// Far above any real figure, and low enough that no count makes a total infinite.
inline constexpr double kMaxFigure = 1e9;

}  // namespace fxsim::energy
