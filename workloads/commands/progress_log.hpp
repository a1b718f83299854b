#pragma once

#include <fmt/format.h>

#include <chrono>

#include "workloads/training/progress.hpp"

namespace fxsim::workloads {

/// Prints a line at the end of each epoch, and every few seconds within one.
class ProgressLog {
 public:
  explicit ProgressLog(int epochs) : epochs_(epochs) {}

  void update(const Progress& progress) {
    constexpr double kSecondsBetweenLines = 10;
    last_ = progress;
    const double now = seconds();
    if (!progress.epoch_done && now - printed_at_ < kSecondsBetweenLines) return;
    printed_at_ = now;
    fmt::print(stderr, "epoch {}/{}  {:>6} images  loss {:.4f}  accuracy {:6.2f}%{}  {:.0f} s left\n",
               progress.epoch, epochs_, progress.tally.samples, progress.mean_loss,
               100 * progress.tally.accuracy(),
               progress.tally.writebacks == 0
                   ? ""
                   : fmt::format("  overflow {:.4f}%", 100 * progress.tally.overflow_rate()),
               now / progress.share_done - now);
  }

  [[nodiscard]] const Progress& last() const { return last_; }
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  int epochs_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double printed_at_ = 0;
  Progress last_{};
};

}  // namespace fxsim::workloads
