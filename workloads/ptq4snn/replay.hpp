/// Runs a layer's neurons again on a simulation's recorded currents, with one stage's states quantized.
#pragma once

#include "workloads/spiking/simulation.hpp"

namespace fxsim::workloads::ptq4snn {

class Replay {
 public:
  Replay(const spiking::FoldedNetwork& network, spiking::NodeId id, std::size_t stage,
         std::vector<spiking::StateFormat> formats)
      : id_(id),
        first_stage_(stage),
        potential_(network.nodes[id].extent.count()),
        outputs_{potential_, potential_} {
    std::vector<spiking::Stage> stages = network.layer(id).stages;
    stages[stage].formats = std::move(formats);
    for (std::size_t i = stage; i < stages.size(); ++i)
      populations_.emplace_back(stages[i], potential_.size());
  }

  /// Calls `visit(time, output, recorded output)` at each step, with both in the layer's units.
  void run(const spiking::Simulation& simulation, auto visit) {
    const spiking::Simulation::NodeRun& run = simulation[id_];
    const spiking::History& input =
        first_stage_ == 0 ? simulation.current(id_) : run.potentials[first_stage_ - 1];
    const spiking::History& recorded =
        simulation.network().layer(id_).spikes() ? run.output : run.potentials.back();
    for (spiking::Population& population : populations_) population.clear();
    for (std::size_t time = recorded.first_step(); time < simulation.steps(); ++time) {
      const float* x = input[time].data();
      for (std::size_t i = 0; i < populations_.size(); ++i) {
        populations_[i].step(x, potential_.data(), outputs_[i % 2].data());
        x = outputs_[i % 2].data();
      }
      visit(time, x, recorded[time].data());
    }
  }

 private:
  spiking::NodeId id_;
  std::size_t first_stage_;
  std::vector<spiking::Population> populations_;
  std::vector<float> potential_;
  std::array<std::vector<float>, 2> outputs_;
};

}  // namespace fxsim::workloads::ptq4snn
