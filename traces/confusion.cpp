#include "traces/confusion.hpp"

#include <algorithm>

namespace fxsim::traces {

void Confusion::add(std::int32_t label, std::size_t predicted) {
  if (label == kIgnoredLabel) return;
  const auto wanted = static_cast<std::size_t>(label);
  if (const std::size_t highest = std::max(wanted, predicted); highest >= classes_.size())
    classes_.resize(highest + 1);
  ++classes_[wanted].labelled;
  ++classes_[predicted].predicted;
  if (wanted == predicted) ++classes_[wanted].both;
}

Confusion& Confusion::operator+=(const Confusion& other) {
  classes_.resize(std::max(classes_.size(), other.classes_.size()));
  for (std::size_t i = 0; i < other.classes_.size(); ++i) {
    classes_[i].labelled += other.classes_[i].labelled;
    classes_[i].predicted += other.classes_[i].predicted;
    classes_[i].both += other.classes_[i].both;
  }
  return *this;
}

std::uint64_t Confusion::labelled() const {
  std::uint64_t total = 0;
  for (const Counts& counts : classes_) total += counts.labelled;
  return total;
}

std::uint64_t Confusion::correct() const {
  std::uint64_t total = 0;
  for (const Counts& counts : classes_) total += counts.both;
  return total;
}

double Confusion::accuracy() const {
  return classes_.empty() ? 0 : static_cast<double>(correct()) / static_cast<double>(labelled());
}

double Confusion::miou() const {
  double total = 0;
  int present = 0;
  for (const Counts& counts : classes_) {
    const std::uint64_t either = counts.labelled + counts.predicted - counts.both;
    if (either == 0) continue;
    total += static_cast<double>(counts.both) / static_cast<double>(either);
    ++present;
  }
  return present == 0 ? 0 : total / present;
}

}  // namespace fxsim::traces
