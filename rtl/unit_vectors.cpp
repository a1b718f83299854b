#include "rtl/unit_vectors.hpp"

#include <fmt/format.h>

namespace fxsim::rtl {

std::string in_words(fixed::Format format) {
  return fmt::format("{} {}-bit", format.is_signed ? "signed" : "unsigned", format.bits);
}

std::string in_words(const Words& values) {
  constexpr std::ptrdiff_t kShown = 8;
  if (std::ssize(values) <= 2 * kShown) return fmt::format("[{}]", fmt::join(values, ", "));
  return fmt::format("[{}, ... {} more ..., {}]", fmt::join(values.begin(), values.begin() + kShown, ", "),
                     values.size() - 2 * kShown, fmt::join(values.end() - kShown, values.end(), ", "));
}

}  // namespace fxsim::rtl
