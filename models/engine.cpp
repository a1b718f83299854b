#include "models/engine.hpp"

#include "support/text.hpp"

namespace fxsim::models {
namespace {

template <class Set>
std::optional<std::string> differing(const auto& counters, const Set& a, const Set& b) {
  for (const auto& counter : counters) {
    if (a.*counter.member != b.*counter.member) {
      return fmt::format("{} is {} against {}", counter.name, a.*counter.member, b.*counter.member);
    }
  }
  return std::nullopt;
}

std::string difference(const LayerResult& a, const LayerResult& b) {
  if (auto counter = differing(energy::kCounters, a.counters, b.counters)) return *counter;
  for (std::size_t m = 0; m < energy::kMemoryCount; ++m) {
    if (auto counter = differing(energy::kMemoryCounters, a.counters.memories[m], b.counters.memories[m])) {
      return fmt::format("memories.{}.{}", energy::kMemoryNames[m], *counter);
    }
  }
  return "the Lyapunov energies differ";
}

}  // namespace

std::optional<std::string> first_difference(const Results& a, const Results& b) {
  if (a == b) return std::nullopt;
  const auto layers = std::mismatch(a.layers.begin(), a.layers.end(), b.layers.begin(), b.layers.end());
  if (layers.first != a.layers.end() && layers.second != b.layers.end()) {
    return fmt::format("layer {}: {}", quote(layers.first->name), difference(*layers.first, *layers.second));
  }
  if (a.outputs_crc32 != b.outputs_crc32) {
    return fmt::format("outputs_crc32 is {} against {}", a.outputs_crc32.value_or(0),
                       b.outputs_crc32.value_or(0));
  }
  return "the outputs, the accuracy or the hidden states differ";
}

}  // namespace fxsim::models
