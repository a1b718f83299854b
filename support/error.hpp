#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace fxsim {

/// A fault in what the user gave us. The commands print it and exit with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws an InputError. The message names the file, the place, what was found and what to do.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace fxsim
