/// Vectors for the projection unit.
#include <fmt/format.h>

#include <memory>

#include "fixed/projection.hpp"
#include "rtl/unit_vectors.hpp"

namespace fxsim::rtl {
namespace {

using fixed::Format;
using fixed::UnsignedWide;
using fixed::Wide;

constexpr int kLeastCountBits = 8;
constexpr int kRandomRuns = 12;
constexpr int kLongestRandomState = 48;

struct State {
  Words z;
  Words h;
};

/// The states for one choice of formats and cap.
struct ProjectionRun {
  UnitVectors& vectors;
  Draws& draws;
  std::size_t lanes;
  fixed::Projection rule;

  void start() const {
    vectors.start_run({rule.z.bits, rule.z.is_signed, rule.h.is_signed, rule.out.bits, rule.out.is_signed,
                       static_cast<Wide>(rule.cap)});
  }

  /// Lanes that the unit must not read get random values.
  void send_beat(bool valid, bool last, std::span<const Wide> z, std::span<const Wide> h) const {
    Words beat{valid, last, std::ssize(z)};
    for (std::size_t lane = 0; lane < lanes; ++lane)
      beat.push_back(lane < z.size() ? z[lane] : draws.value(rule.z.range()));
    for (std::size_t lane = 0; lane < lanes; ++lane)
      beat.push_back(lane < h.size() ? h[lane] : draws.value(rule.h.range()));
    vectors.send(std::move(beat));
  }

  void send(State values) const {
    const auto state = std::make_shared<const State>(std::move(values));
    const std::size_t size = state->z.size();
    const std::vector<fixed::Value> z(state->z.begin(), state->z.end());
    const std::vector<fixed::Value> h(state->h.begin(), state->h.end());
    std::vector<std::int64_t> projected(size);
    const auto kernel = projection_kernel(rule, size);
    kernel->run({z.data(), h.data(), nullptr, projected.data(), size}, 1, 0);

    // A state that is longer than a buffer has a short beat at the end of each piece.
    const std::size_t piece = draws.one_in(4) ? draws.between(1, size) : size;
    const std::vector<fixed::Pass> passes = kernel->passes();
    for (const fixed::Pass& pass : passes) {
      for (std::size_t first = 0, count = 0; first < size; first += count) {
        count = std::min({lanes, size - first, piece - first % piece});
        const auto z_beat = std::span(state->z).subspan(first, count);
        const bool last = first + count == size;
        if (draws.one_in(8)) send_beat(false, last, z_beat, {});
        send_beat(true, last, z_beat, std::span(state->h).subspan(first, pass.reads_b ? count : 0));
        if (&pass == &passes.back()) expect(state, first, std::span(projected).subspan(first, count));
      }
    }
  }

  void expect(const std::shared_ptr<const State>& state, std::size_t first,
              std::span<const std::int64_t> projected) const {
    Words words(projected.begin(), projected.end());
    words.resize(lanes);
    vectors.results.push_back(
        {std::move(words), true, [state, first, count = projected.size(), rule = rule](std::size_t lane) {
           if (lane >= count) return fmt::format("a lane beyond the beat's count of {}", count);
           return fmt::format(
               "value {}, which is {}, of {} z {}, projected to {} under {} h {} and the cap {}",
               first + lane, state->z[first + lane], in_words(rule.z), in_words(state->z), in_words(rule.out),
               in_words(rule.h), in_words(state->h), rule.cap);
         }});
  }

  [[nodiscard]] Words random(std::size_t size, Format format, int shift) const {
    Words values(size);
    for (Wide& value : values) value = draws.value(format.range()) >> std::min(shift, format.bits - 1);
    return values;
  }

  void send_random() const {
    const auto size = [&] {
      return static_cast<std::size_t>(draws.small(1, kLongestRandomState)) + lanes / 2;
    };
    // Small enough to pass as it is, if h has the room.
    std::size_t count = size();
    send({random(count, rule.z, rule.z.bits / 2), random(count, rule.h, 0)});
    // Scaled a little, so that some values are at the output's edge, and then scaled a lot.
    for (const int shift : {0, std::max(rule.h.bits - 3, 1)}) {
      count = size();
      send({random(count, rule.z, 0), random(count, rule.h, shift)});
    }
    // Peaked: a few values hold most of the energy, and their steps are dear.
    count = size();
    State peaked{random(count, rule.z, 3), random(count, rule.h, std::max(rule.h.bits - 3, 0))};
    for (int peak = 0; peak < 3; ++peak) peaked.z[draws.between(0, count - 1)] = draws.value(rule.z.range());
    send(std::move(peaked));
  }

  /// For formats that are all the same.
  void send_directed(std::size_t longest) const {
    const Wide extreme = rule.z.is_signed ? rule.z.min() : rule.z.max();
    send({{0}, {0}});
    send({{extreme}, {0}});
    // Exactly at the bound, and just past it.
    send({{3, 4}, {5, 0}});
    send({{3, 4, 1}, {5, 0, 0}});
    send({Words(longest, extreme), Words(longest, rule.h.max() - 1)});
    // Only the zeros can take up what is left of the bound.
    State sparse{Words(kLongestRandomState), Words(kLongestRandomState, 1)};
    std::fill_n(sparse.z.begin(), 2, extreme);
    sparse.h[0] = 7;
    send(std::move(sparse));
  }

  /// Values that scale to the last magnitude on each side of a narrow output, and so must not step.
  void send_edges() const {
    State state;
    for (Wide eighths = 1; eighths < 8; ++eighths) {
      for (const Wide edge : {rule.out.max(), -rule.out.min()}) {
        const Wide sign = edge == rule.out.max() ? 1 : -1;
        state.z.push_back(sign * (8 * edge + eighths));
        state.h.push_back(edge + eighths / 4);
      }
    }
    send(std::move(state));
  }
};

}  // namespace

UnitVectors projection_vectors(const models::Arch& arch, Draws& draws) {
  const int bits = UnitWidths(arch).data;
  const int lanes = arch.projection_lanes;
  const int count_bits = std::max(kLeastCountBits, fixed::bit_width(lanes));
  const int cap_bits = 2 * bits + count_bits;
  UnitVectors vectors{
      {.module = "fx_projection",
       .parameters = {{"LANES", lanes}, {"DATA_BITS", bits}, {"COUNT_BITS", count_bits}},
       .settings = {{"z_bits_i", 6},
                    {"z_signed_i"},
                    {"h_signed_i"},
                    {"out_bits_i", 6},
                    {"out_signed_i"},
                    {"cap_i", cap_bits}},
       .inputs = {{"valid_i"}, {"last_i"}, {"count_i", 16}, {"z_i", bits, lanes}, {"h_i", bits, lanes}},
       .outputs = {{"results_o", bits + 1, lanes}},
       .has_ready = true}};
  const auto start = [&](const fixed::Projection& rule) {
    const ProjectionRun run{vectors, draws, static_cast<std::size_t>(lanes), rule};
    run.start();
    return run;
  };

  const UnsignedWide no_cap = (UnsignedWide{1} << cap_bits) - 1;
  for (const bool is_signed : {true, false}) {
    const Format widest{bits, is_signed};
    const ProjectionRun run = start({widest, widest, widest, no_cap});
    run.send_directed(std::size_t{1} << count_bits);
    run.send_random();
  }
  start({{12, true}, {6, true}, {4, true}, no_cap}).send_edges();
  for (int run = 0; run < kRandomRuns; ++run) {
    const Format z{draws.small(1, bits), run % 4 != 3};
    const Format h{std::max(z.bits - draws.small(0, 2), 1), run % 3 != 2};
    const Format out{draws.one_in(3) ? draws.small(1, bits) : h.bits, z.is_signed || draws.one_in(2)};
    const auto cap = static_cast<UnsignedWide>(draws.of_any_size({0, Wide{h.magnitude()} * h.magnitude()}));
    start({z, h, out, run % 2 == 0 ? no_cap : cap}).send_random();
  }
  return vectors;
}

}  // namespace fxsim::rtl
