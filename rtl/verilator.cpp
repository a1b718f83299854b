#include "rtl/verilator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <set>
#include <sstream>

#include "rtl/embedded.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace fxsim::rtl {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUserFile = "a_user_rtl.sv";
constexpr std::size_t kLongestLog = 4000;

/// Returns its standard output.
std::string run_verilator(const std::vector<std::string>& arguments, const fs::path& folder = {}) {
  Finished run;
  try {
    run = run_program("verilator", arguments, folder);
  } catch (const InputError& error) {
    fail(
        "{}; cosim needs Verilator 5 on the PATH, with make and g++ (on Debian: apt install verilator make "
        "g++)",
        error.what());
  }
  if (run.status != 0) fail("the RTL does not compile:\n{}", run.errors.substr(0, kLongestLog));
  return std::move(run.output);
}

bool is_rtl(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".sv" || extension == ".v";
}

/// What Verilator needs to be told to read a path.
void add_arguments(const fs::path& given, std::vector<std::string>& arguments) {
  const fs::path path = fs::absolute(given);
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    std::ignore = MappedFile(given);
    arguments.push_back("-I" + path.parent_path().string());
    if (!is_rtl(path)) arguments.emplace_back("-F");
    arguments.push_back(path.string());
    return;
  }
  std::set<std::string> files;
  for (const fs::path& file : fs::directory_iterator(path)) {
    if (is_rtl(file)) files.insert(file.string());
  }
  if (files.empty()) fail("{}: the folder has no .sv or .v file", given.string());
  arguments.push_back("-I" + path.string());
  arguments.insert(arguments.end(), files.begin(), files.end());
}

/// The modules that preprocessed text, which has no comments, declares.
std::set<std::string> modules_in(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == '(' || c == '#' || c == ';'; }, ' ');
  std::istringstream words(text);
  std::set<std::string> names;
  for (std::string word; words >> word;) {
    if (word != "module") continue;
    while (words >> word && (word == "automatic" || word == "static")) continue;
    names.insert(word);
  }
  return names;
}

/// Verilator cuts a path in a `line directive at its first space, and would blame a file that does not exist.
std::string without_spaces_in_paths(const std::string& text) {
  std::istringstream lines(text);
  std::string mended;
  for (std::string line; std::getline(lines, line); mended += line + "\n") {
    if (!line.starts_with("`line ") || line.find('"') == std::string::npos) continue;
    std::replace(&line[line.find('"')], &line[line.rfind('"')], ' ', '_');
  }
  return mended;
}

fs::path cache_folder() {
  const auto variable = [](const char* name) {
    return fs::path(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  if (!variable("FXSIM_CACHE_DIR").empty()) return variable("FXSIM_CACHE_DIR");
  if (!variable("XDG_CACHE_HOME").empty()) return variable("XDG_CACHE_HOME") / "fxsim";
  if (variable("HOME").empty())
    fail("there is no home folder to keep the RTL's build in; set FXSIM_CACHE_DIR");
  return variable("HOME") / ".cache/fxsim";
}

}  // namespace

Files built_in_modules() { return embedded_files("hdl"); }

Sources gather_sources(const std::vector<fs::path>& paths) {
  Sources sources{built_in_modules(), {}};
  if (paths.empty()) return sources;
  std::vector<std::string> arguments{"-E"};
  for (const fs::path& path : paths) add_arguments(path, arguments);
  std::string text = without_spaces_in_paths(run_verilator(arguments));

  std::vector<std::string> ours;
  for (const auto& file : sources.files) ours.push_back(fs::path(file.first).stem().string());
  for (const std::string& name : modules_in(text)) {
    if (sources.files.erase(name + ".sv") != 0) sources.replaced.push_back(name);
  }
  if (sources.replaced.empty()) {
    fail("{}: no module there replaces one of ours; name yours one of {}", paths.front().string(),
         fmt::join(ours, ", "));
  }
  sources.files[kUserFile] = std::move(text);
  return sources;
}

fs::path verilate(const Files& files, std::vector<std::string> arguments) {
  std::string key = run_verilator({"--version"});
  // Users' RTL is not held to our lint.
  arguments.insert(arguments.end(), {"--build", "-j", "0", "-Wno-fatal", "-Wno-lint", "-Wno-style",
                                     "-Wno-TIMESCALEMOD", "--Mdir", "obj", "-o", "product"});
  for (const auto& [name, text] : files) {
    key += fmt::format("{}:{}", text.size(), text);
    if (!name.ends_with(".svh") && !name.ends_with(".h")) arguments.push_back(name);
  }
  key += fmt::format("{}", fmt::join(arguments, "\n"));
  fs::path cached = fs::absolute(cache_folder() / to_string(boost::uuids::name_generator_sha1({})(key)));
  if (fs::exists(cached)) return cached;

  StagedFile product(cached);
  fmt::print(stderr, "fxsim: building the RTL with Verilator; later runs of this design will not need to\n");
  // Not in the cache itself, whose path may have spaces, which make cannot take.
  const TemporaryFolder folder;
  for (const auto& [name, text] : files) write_file(folder / name, text);
  std::ignore = run_verilator(arguments, folder / "");
  product.stream() << MappedFile(folder / "obj/product").bytes();
  fs::permissions(product.path(), fs::perms::owner_exec, fs::perm_options::add);
  product.commit();
  return cached;
}

}  // namespace fxsim::rtl
