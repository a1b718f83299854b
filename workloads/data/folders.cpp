#include "workloads/data/folders.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace fxsim::workloads {
namespace {

namespace fs = std::filesystem;

Paths entries_of(const fs::path& folder, const auto& wanted) {
  Paths paths;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().string().starts_with('.') && wanted(entry)) paths.push_back(entry.path());
  }
  if (error) fail("{}: cannot be read: {}", folder.string(), error.message());
  std::ranges::sort(paths, {}, [](const fs::path& path) -> const std::string& { return path.native(); });
  return paths;
}

}  // namespace

Paths files_of(const fs::path& folder, const Extensions& extensions) {
  return entries_of(folder, [&](const fs::directory_entry& entry) {
    return std::ranges::count(extensions, lower_case(entry.path().extension().string())) != 0;
  });
}

Paths folders_of(const fs::path& folder) {
  if (!fs::is_directory(folder)) return {};
  return entries_of(folder, [](const fs::directory_entry& entry) { return entry.is_directory(); });
}

fs::path in_any_case(fs::path folder, const fs::path& relative) {
  for (const fs::path& name : relative) {
    const auto is_it = [wanted = lower_case(name.string())](const fs::directory_entry& entry) {
      return lower_case(entry.path().filename().string()) == wanted;
    };
    const Paths found = fs::is_directory(folder) ? entries_of(folder, is_it) : Paths{};
    folder = found.empty() ? folder / name : found.back();
  }
  return folder;
}

}  // namespace fxsim::workloads
