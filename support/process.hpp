#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace fxsim {

/// A fresh folder for temporary files, which goes when this does.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const { return folder_ / name; }

 private:
  std::filesystem::path folder_;
};

struct Finished {
  /// -1 if a signal ended it.
  int status = 0;
  std::string output;
  std::string errors;
};

/// Runs a program from the PATH to its end, with no shell between, in `folder` if one is given. Throws an
/// InputError if it cannot be started.
Finished run_program(const std::string& program, std::vector<std::string> arguments,
                     const std::filesystem::path& folder = {});

}  // namespace fxsim
