#pragma once

#include <initializer_list>
#include <random>
#include <vector>

#include "fixed/format.hpp"
#include "fixed/simd.hpp"

namespace fxsim::test {

/// Seeded draws that are the same with any standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// Both ends included.
  std::int64_t between(std::int64_t min, std::int64_t max) {
    return min + static_cast<std::int64_t>(engine_() % (static_cast<std::uint64_t>(max - min) + 1));
  }
  int small(int min, int max) { return static_cast<int>(between(min, max)); }
  bool one_in(int odds) { return between(1, odds) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<std::int64_t>(choices.size()) - 1)];
  }
  fixed::Format format(int min_bits, int max_bits) { return {small(min_bits, max_bits), !one_in(4)}; }

  /// Zero and the format's ends come up often.
  std::int64_t value(fixed::Format format) {
    return one_in(4) ? pick({format.min(), format.max(), std::int64_t{0}})
                     : between(format.min(), format.max());
  }
  std::vector<fixed::Value> values(std::size_t count, fixed::Format format) {
    std::vector<fixed::Value> drawn(count);
    for (fixed::Value& one : drawn) one = static_cast<fixed::Value>(value(format));
    return drawn;
  }

 private:
  std::mt19937_64 engine_;
};

/// Runs `body` on each instruction set that this CPU has, the portable one first.
void on_every_isa(auto body) {
  for (const fixed::Isa isa : fixed::supported_isas()) {
    fixed::active_isa = isa;
    body(name_of(isa));
  }
}

}  // namespace fxsim::test
