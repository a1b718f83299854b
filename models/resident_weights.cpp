#include "models/resident_weights.hpp"

namespace fxsim::models {
namespace {

using std::uint64_t;

ResidentWeights place(const traces::Trace& trace, const Design& design, uint64_t least_free_bits) {
  const energy::Sram& sram = design.arch.srams[energy::kWeight];
  ResidentWeights resident{{}, sram.buffer_bits()};
  std::vector<uint64_t> tops(sram.buffers, sram.buffer_bits());
  for (const Stage& stage : design.stages) {
    std::optional<WeightPlacement>& placement = resident.placements.emplace_back();
    const traces::Op& op = stage.op;
    if (op.unit != traces::Unit::array || trace.tensors[op.b->tensor].role != traces::Role::constant ||
        op.last_step_only || trace.steps <= (stage.feedback_end != 0 ? 1 : design.arch.time_batch))
      continue;
    const auto top = std::max_element(tops.begin(), tops.end());
    const uint64_t bits = stage.setup.b.bits;
    const uint64_t column_elements = fixed::ceil_div(op.depth, 8) * 8;
    const uint64_t elements = op.groups * op.cols * column_elements;
    const uint64_t end = *top / bits / 8 * 8;
    if (elements > end || (end - elements) * bits < least_free_bits) continue;
    placement = {static_cast<int>(top - tops.begin()), end - elements, column_elements};
    *top = placement->first * bits;
    resident.free_bits = std::min(resident.free_bits, *top);
  }
  return resident;
}

}  // namespace

ResidentWeights place_weights(const traces::Trace& trace, const Design& design) {
  ResidentWeights resident = place(trace, design, 0);
  uint64_t least_free_bits = 0;
  bool all_stay = true;
  for (std::size_t i = 0; i < design.stages.size(); ++i) {
    const Stage& stage = design.stages[i];
    if (!stage.op.b) continue;
    all_stay = all_stay && resident.placements[i];
    least_free_bits = std::max({least_free_bits, design.arch.srams[energy::kWeight].buffer_bits() / 2,
                                static_cast<uint64_t>(design.arch.cols) * stage.setup.b.bits});
  }
  return all_stay ? resident : place(trace, design, least_free_bits);
}

}  // namespace fxsim::models
