#pragma once

#include <cstdint>
#include <vector>

namespace fxsim::traces {

/// The label of a position that is not scored.
inline constexpr std::int32_t kIgnoredLabel = -1;

/// How predictions compare with labels: the diagonal and the margins of the confusion matrix.
class Confusion {
 public:
  /// An ignored position counts for nothing, whatever was predicted there.
  void add(std::int32_t label, std::size_t predicted);
  Confusion& operator+=(const Confusion& other);

  [[nodiscard]] std::uint64_t labelled() const;
  [[nodiscard]] std::uint64_t correct() const;
  /// From 0 to 1, as is miou(). Both are 0 if nothing was labelled.
  [[nodiscard]] double accuracy() const;
  /// The mean intersection over union, of the classes that occur among the labels or the predictions.
  [[nodiscard]] double miou() const;

  friend bool operator==(const Confusion&, const Confusion&) = default;

 private:
  struct Counts {
    std::uint64_t labelled = 0;
    std::uint64_t predicted = 0;
    std::uint64_t both = 0;

    friend bool operator==(const Counts&, const Counts&) = default;
  };

  /// Up to the highest class that has occurred.
  std::vector<Counts> classes_;
};

}  // namespace fxsim::traces
