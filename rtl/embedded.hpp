#pragma once

#include <string_view>

#include "rtl/verilator.hpp"

namespace fxsim::rtl {

/// The files of a folder of rtl/ that CMakeLists.txt compiles in, so that the program runs from anywhere.
[[nodiscard]] Files embedded_files(std::string_view folder);

}  // namespace fxsim::rtl
