#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "pe/command.hpp"
#include "pe/mac.hpp"

namespace fxsim::pe {

/// A MAC, the registers that pass its operands on, and one link of its column's drain chain.
///
/// A finished sum waits in `result` until the bottom PE of the column has finished too. That raises
/// `release`, and from then on the column's results move down, one PE on each edge.
class ProcessingElement : public sc_core::sc_module {
 public:
  Mac mac;
  sc_core::sc_in<bool> release{"release"};
  sc_core::sc_in<std::int64_t> result_above{"result_above"};
  sc_core::sc_in<bool> leaving_above{"leaving_above"};

  sc_core::sc_signal<fixed::Value> input{"input"};
  sc_core::sc_signal<fixed::Value> weight{"weight"};
  sc_core::sc_signal<bool> last{"last"};
  sc_core::sc_signal<std::int64_t> result{"result"};
  /// `result` moves down on the next edge.
  sc_core::sc_signal<bool> leaving{"leaving"};
  /// `result` was finished on the last edge.
  sc_core::sc_signal<bool> finished{"finished"};

  SC_HAS_PROCESS(ProcessingElement);
  ProcessingElement(const sc_core::sc_module_name& name, fixed::Accumulator accumulator, int pipeline_stages,
                    sc_core::sc_signal<bool>& clock, sc_core::sc_signal<bool>& enable);

 private:
  void on_edge();
  void drive_leaving() { leaving = release || moving_; }

  sc_core::sc_signal<std::int64_t> total_{"total"};
  sc_core::sc_signal<bool> done_{"done"};
  sc_core::sc_signal<bool> moving_{"moving"};
};

/// The array as its block diagram: a module for each PE, and shift registers for the skew. It defines what
/// PeArray, which is a hundred times as fast, must do on each cycle.
class ReferenceArray : public sc_core::sc_module {
 public:
  sc_core::sc_signal<bool> clock{"clock"};
  sc_core::sc_signal<bool> enable{"enable"};
  sc_core::sc_vector<sc_core::sc_signal<fixed::Value>> inputs;
  sc_core::sc_vector<sc_core::sc_signal<fixed::Value>> weights;
  sc_core::sc_signal<bool> last{"last"};

  ReferenceArray(const sc_core::sc_module_name& name, const ArrayShape& shape,
                 fixed::Accumulator accumulator);

  [[nodiscard]] const ProcessingElement& pe(std::size_t i, std::size_t j) const {
    return *pes_[i * weights.size() + j];
  }
  [[nodiscard]] bool result_valid() const { return pes_.back()->leaving; }
  [[nodiscard]] std::int64_t result(std::size_t j) const { return results_[j]->read(); }

 private:
  /// `from`, `stages` enabled edges later.
  template <class T>
  sc_core::sc_signal<T>& delayed(sc_core::sc_signal<T>& from, std::size_t stages);

  sc_core::sc_signal<std::int64_t> no_result_{"no_result"};
  sc_core::sc_signal<bool> never_{"never"};
  std::vector<std::unique_ptr<ProcessingElement>> pes_;
  std::vector<std::unique_ptr<sc_core::sc_module>> delays_;
  std::vector<sc_core::sc_signal<std::int64_t>*> results_;
};

}  // namespace fxsim::pe
