/// Why a node cannot be imported. The importer adds the file's name and the node's.
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace fxsim::workloads {

class Refusal : public std::runtime_error {
 public:
  explicit Refusal(const std::string& reason, bool mixes_samples = false)
      : std::runtime_error(reason), mixes_samples_(mixes_samples) {}

  /// Whether the cause is that the samples of a batch cannot be taken one at a time.
  [[nodiscard]] bool mixes_samples() const { return mixes_samples_; }

 private:
  bool mixes_samples_;
};

[[noreturn]] inline void refuse_mixed_samples(const std::string& reason) { throw Refusal(reason, true); }

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace fxsim::workloads
