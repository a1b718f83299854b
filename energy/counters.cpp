#include "energy/counters.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace fxsim::energy {
namespace {

void each_pair(Counters& to, const Counters& from, auto visit) {
  for (const auto& counter : kCounters) visit(to.*counter.member, from.*counter.member);
  for (std::size_t memory = 0; memory < kMemoryCount; ++memory) {
    for (const auto& counter : kMemoryCounters) {
      visit(to.memories[memory].*counter.member, from.memories[memory].*counter.member);
    }
  }
}

}  // namespace

void Counters::add(const Counters& other, std::uint64_t times) {
  each_pair(*this, other, [times](std::uint64_t& sum, std::uint64_t count) {
    if (__builtin_mul_overflow(count, times, &count) || __builtin_add_overflow(sum, count, &sum)) {
      throw std::overflow_error("a count has passed 2^64; run fewer samples or smaller layers");
    }
  });
}

Counters Counters::since(const Counters& earlier) const {
  Counters difference = *this;
  each_pair(difference, earlier, [](std::uint64_t& count, std::uint64_t before) { count -= before; });
  return difference;
}

std::optional<CountDifference> first_difference(const Counters& a, const Counters& b) {
  for (const auto& counter : kCounters) {
    if (a.*counter.member != b.*counter.member)
      return {{std::string(counter.name), a.*counter.member, b.*counter.member}};
  }
  for (std::size_t m = 0; m < kMemoryCount; ++m) {
    for (const auto& counter : kMemoryCounters) {
      const std::uint64_t in_a = a.memories[m].*counter.member;
      const std::uint64_t in_b = b.memories[m].*counter.member;
      if (in_a != in_b) return {{fmt::format("memories.{}.{}", kMemoryNames[m], counter.name), in_a, in_b}};
    }
  }
  return std::nullopt;
}

}  // namespace fxsim::energy
