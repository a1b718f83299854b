#include "energy/counters.hpp"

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

}  // namespace fxsim::energy
