#pragma once

#include <functional>
#include <map>

#include "fixed/channel_sums.hpp"
#include "models/engine.hpp"

namespace fxsim::models {

/// Reads what a report needs off the tensors that an engine has computed: the checksum, the classes, the
/// spikes, the Lyapunov energies and the audit of each projection. It is no part of the hardware, and costs
/// no cycle.
///
/// Samples may come in any order and to several observers, as long as each sample's steps come in order to
/// one.
class Observer {
 public:
  /// Some values of an op's result, for the sample and step at hand. They must last until the next lookup.
  using Lookup =
      std::function<std::span<const fixed::Value>(traces::TensorId, std::size_t first, std::size_t count)>;

  /// Copies of it share the outputs that it keeps.
  Observer(const traces::Trace& trace, const RunOptions& options);

  /// After an op, while its operands and its result can still be looked up.
  void observe(std::size_t op, std::uint64_t sample, std::uint64_t step, const Lookup& lookup);
  /// Whether all that it needs of an op's result is its checksum and values. The engine may then give
  /// record() each piece as it is computed, and hold none.
  [[nodiscard]] bool takes_pieces(std::size_t op) const;
  /// Values of a result from element `first` on. `instance` is sample * steps + step.
  void record(traces::TensorId id, std::uint64_t instance, std::size_t first,
              std::span<const fixed::Value> values);
  void merge(const Observer& other);

  /// `layers` has the counters of each op.
  [[nodiscard]] Results results(std::vector<energy::Counters> layers);

 private:
  struct Energies {
    fixed::UnsignedWide total = 0;
    fixed::UnsignedWide greatest = 0;

    void add(const Energies& other) {
      total += other.total;
      greatest = std::max(greatest, other.greatest);
    }
  };
  /// The CRC of values that follow each other, and how many values of the whole run come after them.
  struct Piece {
    std::uint32_t crc = 0;
    std::uint64_t values_after = 0;

    [[nodiscard]] std::uint32_t share() const;
  };
  struct Watched {
    Energies energies;
    /// Which of the trace's outputs it is, and how many values those after it have in the whole run.
    std::optional<std::size_t> output;
    std::uint64_t values_after = 0;
    /// Its latest values, which the next may continue.
    Piece open_piece;
  };

  [[nodiscard]] std::uint32_t crc() const;
  fixed::UnsignedWide energy_of(traces::TensorId id, std::uint64_t instance, const Lookup& lookup);
  void audit(std::size_t op, std::uint64_t instance, const Lookup& lookup);
  void classify(std::uint64_t sample, std::uint64_t step, std::span<const fixed::Value> values);
  [[nodiscard]] HiddenState hidden_state(traces::TensorId id) const;

  const traces::Trace* trace_;
  double density_;
  std::vector<Watched> tensors_;
  /// For each op, the hidden states that are measured after it.
  std::vector<std::vector<traces::TensorId>> measured_;
  std::vector<ProjectionAudit> audits_;
  /// For each op that fires: its channels' spikes.
  std::vector<fixed::ChannelSums> spikes_;
  std::shared_ptr<std::vector<Output>> outputs_;
  std::uint32_t crc_ = 0;
  traces::Confusion confusion_;
  /// The first output, summed over the steps so far, of the samples under way.
  std::map<std::uint64_t, std::vector<std::int64_t>> scores_;
  std::vector<fixed::Value> scratch_;
};

}  // namespace fxsim::models
