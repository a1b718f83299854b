#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <string>

namespace fxsim {

/// Shows on standard error how far a long run has got: in place on a terminal, and a line now and then in a
/// log.
class Progress {
 public:
  Progress(std::string name, std::uint64_t samples) : name_(std::move(name)), samples_(samples) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (on_terminal_ && shown_ != start_) std::fputs(kClearLine, stderr);
  }

  void show(std::uint64_t done) {
    const Clock::time_point now = Clock::now();
    if (now - shown_ < std::chrono::seconds(on_terminal_ ? 1 : 15)) return;
    shown_ = now;
    const double seconds_each =
        std::chrono::duration<double>(now - start_).count() / static_cast<double>(done);
    fmt::print(stderr, "{}{}: {} of {} samples, {:.0f} s left{}", on_terminal_ ? kClearLine : "", name_, done,
               samples_, seconds_each * static_cast<double>(samples_ - done), on_terminal_ ? "" : "\n");
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr const char* kClearLine = "\r\x1b[K";

  std::string name_;
  std::uint64_t samples_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

}  // namespace fxsim
