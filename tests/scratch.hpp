#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace fxsim::test {

/// A folder that is removed when the test ends.
class Scratch : public TemporaryFolder {
 public:
  /// Writes a file in the folder and returns its path.
  std::filesystem::path write(std::string_view name, std::string_view bytes) {
    write_file(*this / name, bytes);
    return *this / name;
  }
};

/// A file of the project itself.
inline std::filesystem::path project_file(std::string_view name) {
  return std::filesystem::path(FXSIM_SOURCE_DIR) / name;
}

inline std::string read_text(const std::filesystem::path& path) {
  return std::string(MappedFile(path).bytes());
}

}  // namespace fxsim::test
