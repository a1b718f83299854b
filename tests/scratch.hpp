#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "support/error.hpp"
#include "support/files.hpp"

namespace fxsim::test {

/// A folder that is removed when the test ends.
class Scratch {
 public:
  Scratch() {
    std::string pattern = (std::filesystem::temp_directory_path() / "fxsim-test-XXXXXX").string();
    if (mkdtemp(pattern.data()) == nullptr) fail("{}: cannot be made", pattern);
    folder_ = pattern;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const { return folder_ / name; }

  /// Writes a file in the folder and returns its path.
  std::filesystem::path write(std::string_view name, std::string_view bytes) {
    write_file(folder_ / name, bytes);
    return folder_ / name;
  }

 private:
  std::filesystem::path folder_;
};

/// A file of the project itself.
inline std::filesystem::path project_file(std::string_view name) {
  return std::filesystem::path(FXSIM_SOURCE_DIR) / name;
}

inline std::string read_text(const std::filesystem::path& path) {
  return std::string(MappedFile(path).bytes());
}

}  // namespace fxsim::test
