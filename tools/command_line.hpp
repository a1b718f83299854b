/// What the two programs share: usage errors and bad input become a message and exit status 2.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <new>

#include "support/error.hpp"

namespace fxsim {

inline constexpr int kExitDone = 0;
inline constexpr int kExitMismatch = 1;
inline constexpr int kExitBadInput = 2;

/// Parses the command line, which runs the subcommands' callbacks. A callback that finds a mismatch throws
/// CLI::RuntimeError(kExitMismatch).
inline int run_command_line(CLI::App& app, int argc, char** argv) {
  app.set_version_flag("--version", app.get_name() + " " FXSIM_VERSION);
  app.require_subcommand(1);
  try {
    app.parse(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail("standard output cannot be written");
    return kExitDone;
  } catch (const CLI::RuntimeError& error) {
    return error.get_exit_code();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitDone : kExitBadInput;
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "{}: error: out of memory\n", app.get_name());
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: error: {}\n", app.get_name(), error.what());
  }
  return kExitBadInput;
}

}  // namespace fxsim
